// How many subsequences spell "abc", modulo 998244353, reduced by a conditional subtraction.
// outputs: out
// column ch: ints(97, 100)
const int MOD=998244353;
const char PAT[3]={'a','b','c'};
struct Cnt{int dp[4]={1,0,0,0};};
void add(int&a,int b){a+=b;if(a>=MOD)a-=MOD;}
Cnt step(Cnt s,char ch){
    for(int j=3;j>=1;j--)if(ch==PAT[j-1])add(s.dp[j],s.dp[j-1]);
    return s;
}
int emit(Cnt s){return s.dp[3];}

// Best total with no two neighbours taken.
// outputs: out
// column loot: ints(0, 1000)
#include <algorithm>
using namespace std;
typedef long long ll;
struct DP{ll a,b;};
DP step(DP d,int loot){
    ll c=max(d.b,d.a+loot);
    d.a=d.b;d.b=c;
    return d;
}
ll emit(DP d){return d.b;}

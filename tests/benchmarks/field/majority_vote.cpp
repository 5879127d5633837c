// Boyer-Moore majority vote.
// outputs: who lead
// column vote: sometimes(0.3, 7, ints(1, 9))
struct V{int who,lead;};
V step(V s,int vote){
    if(!s.lead)s.who=vote;
    s.lead+=s.who==vote?1:-1;
    return s;
}

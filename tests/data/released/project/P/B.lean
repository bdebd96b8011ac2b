import P.A

/-- info: 'harmful' depends on axioms: [sorryAx] -/
#guard_msgs in
#print axioms harmful

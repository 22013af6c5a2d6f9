graph [
  node [
    id 0
    label "a"
    bipartite 0
  ]
  node [
    id 1
    label "x"
    bipartite 1
  ]
  node [
    id 2
    label "b"
    bipartite 0
  ]
  node [
    id 3
    label "y"
    bipartite 1
  ]
  edge [
    source 0
    target 1
  ]
  edge [
    source 2
    target 3
  ]
]

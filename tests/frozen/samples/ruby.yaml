---
- !ruby/object:XND
  type: float32
  value: 2.5
- !ruby/object:XND
  type: 2 * 2 * >int16
  value:
  - - 1
    - 256
  - - -3
    - 4
- !ruby/object:XND
  type: '2 * {a : ?int64, b : string}'
  value:
  - a: 1
    b: é
  - a:
    b: ''
- !ruby/object:XND
  type: 2 * ?var * complex64
  value:
  - - !ruby/object:Complex
      real: 0.0
      image: 2.0
  -
- !ruby/object:XND
  type: 2 * [A of int8 | B of bytes]
  value:
  - !ruby/object:XND::T
    data:
    - B
    - !binary |-
      /w==
  - !ruby/object:XND::T
    data:
    - A
    - 3
- !ruby/object:NDTypes
  type: 'N * ?{a : int8, pack=4}'
- !ruby/object:XND::T
  data:
  - 1
  - a

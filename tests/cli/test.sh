#!/usr/bin/env bash
# The `lamina` command and tools/run, as a user at a shell meets them.
# shellcheck source=tests/support/check.sh
source "$(dirname "$0")/../support/check.sh"

export PATH=$build/bin:$PATH LAMINA_BUILD_DIR=$build

echo '[[1.5, null], [], [3, 4, 5]]' >ragged.json
printf 'name,mass,a name\nAda,3.5,1\nBo,,2\nCy,10.25,3\n' >table.csv
printf '1|2\n3|4\n' >bars.txt
{ echo n && seq 300000; } >long.csv

# JSON without its optional spaces.
json() { lamina eval --json "$@" | tr -d ' \n'; }

# ---- Plug-ins ----

plugin=$build/lib/example_plugin.so
prints '[[11,12],[],[33]]' json --plugin "$plugin" 'add_scalar([[1, 2], [], [3]], [10, 20, 30])'
mentions quaternion128 lamina --plugin "$plugin" --plugin="$plugin" functions multiply
mentions '--plugin FILE' lamina --help
fails 1 'cannot load the plug-in absent.so: No such file' lamina --plugin absent.so functions
fails 1 'cannot load the plug-in table.csv' lamina --plugin table.csv functions
fails 2 '--plugin needs a value' lamina functions --plugin

# ---- Help and misuse ----

mentions "lamina eval 'mean" lamina --help
for command in eval show type functions formats info; do
  mentions "Usage: lamina $command" lamina "$command" --help
done
fails 2 'no command' lamina
fails 2 "did you mean 'eval'?" lamina evl 1
fails 2 'EXPR is required' lamina eval
fails 2 --jsno lamina eval --jsno 1
fails 2 '-o needs a value' lamina eval 1 -o
fails 2 '-o needs a value' lamina eval 1 -o ''
fails 2 'needs a value' lamina eval --output= 1
fails 2 'needs quotes' lamina type 3 '*' int8
fails 2 --rows lamina show --rows 0 table.csv

# ---- type ----

prints 'type       2 * 3 * {a : int8, b : float64}
size       96 bytes
alignment  8 bytes
shape      2, 3
strides    48, 16 bytes
order      C
element    {a : int8, b : float64}, 16 bytes

member     offset  size  alignment  type
a          0       1     1          int8
(padding)  1       7
b          8       8     8          float64' lamina type '2 * 3 * {a: int8, b: float64}'
mentions '4, 8 bytes' lamina type '!2 * 3 * int32'
mentions '0, 1, 4 (dimension 1)' lamina type 'var(offsets=[0,2]) * var(offsets=[0,1,4]) * int64'
mentions abstract lamina type 'N * T'
mentions output lamina type 'N * T -> T'
fails 1 $'3 * * int8\n      ^' lamina type '3 * * int8'

# ---- eval ----

prints $'[3.0, 0.0, 24.0]\ntype: 3 * float64' lamina eval 'sum(x * 2, axis=1)' x=ragged.json
prints '[3.0,0.0,24.0]' json 'sum(x * 2, axis=1)' x=- <ragged.json
prints 6.875 json 'mean(t.mass)' t=- <table.csv
prints '[2,4,6]' json 't["a name"] + u["a name"]' t=table.csv u=table.csv
prints "[$(seq -s, 300000)]" json t.n t=long.csv
mentions ' 150000,' lamina eval --all t.n t=long.csv
prints 0 awk '/ 150000,/ { n++ } END { print n + 0 }' <(lamina eval t.n t=long.csv)
mentions 'Cy  ' lamina eval t t=table.csv

for expression in '-x[2, 0]' '- 3.0' '-3.' '-abs(x[2, 0])' '-o[2, 0]' '-h[2, 0]'; do
  prints -3.0 json "$expression" x=ragged.json o=ragged.json h=ragged.json
done
prints 'pass 1, over (3, var): multiply, sum
  result 3 * float64, 24 B
1 pass, no temporaries' lamina eval --explain 'sum(x * 2, axis=1)' x=ragged.json
fails 2 excludes lamina eval --explain --json 1
prints -3 lamina eval -3 --json
prints 3 lamina eval --json -- --3

for format in csv tsv json jsonl lam; do
  prints '' lamina eval -o "copy.$format" t t=table.csv
  prints "$(json t t=table.csv)" json t "t=copy.$format"
done
prints '' lamina eval '[[1, 2], [3, 4]]' -o matrix.npy
prints '[[1,3],[2,4]]' json m.T m=matrix.npy
mentions 'Cy;10.25' lamina eval -w format=csv -w 'delimiter=;' t t=table.csv
prints '[2,4]' json -r b.format=csv -r 'b.delimiter=|' -r b.header=false \
  b.column_2 b=bars.txt x=ragged.json
mentions 'float32' lamina eval -r 'dtype=?float32' x x=ragged.json

fails 1 $'1 +* 2\n     ^' lamina eval '1 +* 2' x=absent.csv
fails 1 'absent.csv' lamina eval x x=absent.csv
fails 1 "did you mean 't.mass'?" lamina eval 'mean(mass)' t=table.csv
fails 1 'broadcast' lamina eval '[1, 2] + [1, 2, 3]'
fails 1 'float64 -> ' lamina eval 'sqrt(t.name)' t=table.csv
fails 1 'line 3' lamina eval t t=- -r format=csv <<<$'a,b\n1,2\n3\n4,5'
fails 1 'NAME=FILE' lamina eval x + 1
fails 1 'given twice' lamina eval x x=table.csv x=table.csv
fails 1 'standard input' lamina eval x x=- y=-
fails 1 "no input is named 'y'" lamina eval -r y.header=true x x=table.csv
fails 1 '--read OPTION=VALUE' lamina eval -r colour=red x x=table.csv
fails 1 'takes no type' lamina eval -w dtype=int8 -o x.npy 1
fails 1 'format=csv' lamina eval -o - 1

# ---- show, functions, formats, info ----

prints '3 * {name : string, mass : ?float64, '\''a name'\'' : int64}

   name        mass  a name
   string  ?float64   int64
-  ------  --------  ------
0  Ada         3.5        1
1  Bo          null       2
2  Cy         10.25       3

missing: 1 in mass' lamina show table.csv
mentions $'[[1.5, null], [], [3.0, 4.0, 5.0]]\n\nmissing: 1' lamina show - <ragged.json
mentions $'\n299999  300000' lamina show -n 2 long.csv
mentions '>Ada</td>' lamina show --html table.csv

mentions '  sqrt  ' lamina functions
mentions 'sum(x' lamina functions sum
fails 1 "'sqrt'" lamina functions sqr
mentions delimiter lamina formats csv
fails 1 'csv' lamina formats xls
mentions 'threads         3' env LAMINA_NUM_THREADS=3 lamina info
mentions 'SIMD target     baseline' env LAMINA_SIMD=baseline lamina info
fails 1 LAMINA_SIMD bash -c 'LAMINA_SIMD=mmx lamina info >/dev/null'
fails 0 'warning' bash -c 'LAMINA_NUM_THREADS=many lamina eval 1 >/dev/null'

# ---- Output that cannot be written ----

for arguments in 'eval 1' 'eval --json 1' 'show table.csv' 'type int8' functions --help; do
  fails 1 'No space left' bash -c "lamina $arguments >/dev/full"
done
# shellcheck disable=SC2016  # the inner shell expands it
into_head='lamina eval "$0" t.n t=long.csv | head -c 1; echo "${PIPESTATUS[0]}"'
for option in --json --all; do
  prints '[141' bash -c "$into_head" "$option"
  prints '[141' bash -c "trap '' PIPE; $into_head" "$option"
done
mkdir small && echo old >small/kept.csv
fails 1 'kept.csv' bash -c 'ulimit -f 8; lamina eval -o small/kept.csv t t=long.csv'
prints old cat small/kept.csv
prints kept.csv ls -A small

# ---- Progress and Ctrl-C ----

# Enough rows for a report, a pause that outlasts the quiet start, and more rows.
slowly='(cat long.csv; sleep 1.5; seq 300000; sleep 0.3; seq 300000) | lamina show -'
mentions 'reading standard input' script -qec "$slowly" /dev/null </dev/null
prints '' bash -c "$slowly >/dev/null"

# interrupt CONDITION ARGUMENT...: sends SIGINT once the condition holds, and prints the status.
interrupt() {
  env --default-signal=INT lamina "${@:2}" &
  local job=$! tries=0
  until "$1" "$job" || ((++tries == 2000)); do sleep 0.01; done
  kill -INT "$job"
  wait "$job"
  echo "$?"
}
is_reading() { [[ $(readlink /proc/"$1"/fd/*) == */silent* ]]; }
mkfifo silent && exec 8<>silent
prints 130 interrupt is_reading show silent 8>&-
exec 8>&-
is_writing() { [[ $(readlink /proc/"$1"/fd/*) == */small/* ]]; }
prints 130 interrupt is_writing eval -w format=json -o small/kept.csv 'broadcast_to(0, 10**9)'
prints old cat small/kept.csv
prints kept.csv ls -A small
# This sum would take hours. The second thread shows that it has begun.
is_computing() { [[ $(cat /proc/"$1"/task/*/comm) == lamina*lamina* ]]; }
LAMINA_NUM_THREADS=2 prints 130 interrupt is_computing \
  eval 'sum(broadcast_to(arange(4096), (10**11, 4096)), axis=0)'

# ---- tools/run ----

mentions 'Next: tools/run --help' "$root/tools/run"
prints 3 "$root/tools/run" eval --json 'len(x)' x=- <ragged.json
mentions '[3.0, 0.0, 24.0]' "$root/tools/run" eval 'sum(x * 2, axis=1)' x=ragged.json
fails 1 'absent.csv' "$root/tools/run" show absent.csv

cd "$root" || exit
if [[ -f ../shared/data/penguins.csv ]]; then
  mentions 4201.754 tools/run eval 'mean(t.body_mass_g)' t=../shared/data/penguins.csv
  mentions 'type: 344 * ?int64' tools/run eval t.body_mass_g t=../shared/data/penguins.csv
else
  skip '../shared/data/penguins.csv is absent'
fi

finish

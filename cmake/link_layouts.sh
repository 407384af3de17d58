#!/usr/bin/env bash
# Links one program in several layouts, for `recfn compare`. It is installed as recfn-layouts.
set -euo pipefail

usage() {
  cat <<'END'
Usage: recfn-layouts [--count N] LINK-COMMAND...

Runs a link command that has `-o NAME`, and then links the same inputs N more times (32) into the
folder NAME.layouts, each time with the code in another order and at other addresses. It takes GNU
ld or lld. Compile with -ffunction-sections, so that each function moves by itself.

  recfn-layouts c++ bench.o libcodec.a -lbenchmark_main -lbenchmark -o bench

A build system can take the two steps apart:

  recfn-layouts --record LINK-COMMAND...     link, and save the command beside the program
  recfn-layouts [--count N] --replay NAME    link the layouts, unless they are up to date
END
}

fail() {
  echo "recfn-layouts: $1" >&2
  exit 2
}

# Prints a line for each word of a response file. Unlike in a shell, a backslash works inside quotes.
split_words() {
  LC_ALL=C awk '{
    for (i = 1; i <= length($0) + 1; i++) {
      letter = substr($0, i, 1)
      if (letter == "\\") word = word substr($0, ++i, 1)
      else if (quote != "" && letter == quote) quote = ""
      else if (quote == "" && letter ~ /["\047]/) quote = letter
      else if (quote != "" || letter ~ /[^ \t\r]/) word = word letter
      else if (word != "") { print word; word = "" }
    }
  }'
}

# take_command WORD...: sets `program`, and `link` to the command without its output. Response
# files are read now, since build tools delete them.
take_command() {
  local word words=()
  for word in "$@"; do
    if [[ $word == @* && -f ${word#@} ]]; then
      mapfile -t -O ${#words[@]} words < <(split_words <"${word#@}")
    else
      words+=("$word")
    fi
  done
  program='' link=()
  set -- "${words[@]}"
  while (($# > 0)); do
    case $1 in
      -o) program=${2:-} && shift ;;
      -o?*) program=${1#-o} ;;
      -Xlinker | -mllvm) link+=("${@:1:2}") && shift ;;
      *) link+=("$1") ;;
    esac
    shift || break
  done
  [[ -n $program ]] || fail "the link command must name its program with -o; see --help"
}

saved_command_of() {
  echo "$(dirname -- "$1")/.$(basename -- "$1").link"
}

# Reads a link map of GNU ld or lld. For each section of code, prints a hash of its name and a
# linker script's pattern for it. The hash leaves out folders, which differ between two builds.
list_sections() {
  LC_ALL=C awk '
    function as_pattern(name) { gsub(/[^A-Za-z0-9_.-]/, "?", name); return name }
    function base_name(path) { sub(/.*\//, "", path); return path }
    function add(section, size, file,    name, pattern, hash, i) {
      # The start-up code stays, because the script needs a .text to go before.
      if (size ~ /^(0x)?0+$/ || section ~ /^\.text\.unlikely/ || file ~ /crt1\.o$/) return
      if (section !~ /^\.text(\.startup|\.hot|\.exit)?\.?$/) {
        name = section
        pattern = "*(" as_pattern(section) ")"
      } else if (match(file, /\([^()]*\)$/)) {
        name = as_pattern(base_name(substr(file, 1, RSTART - 1))) ":" \
               as_pattern(substr(file, RSTART + 1, RLENGTH - 2))
        pattern = "*" name "(" section ")"
      } else {
        name = base_name(file)
        pattern = "*" as_pattern(file) "(" section ")"
      }
      if (seen[pattern]++) return
      for (i = 1; i <= length(name); i++) hash = (hash * 257 + code[substr(name, i, 1)]) % 67108859
      print hash, pattern
    }
    BEGIN { for (i = 1; i < 256; i++) code[sprintf("%c", i)] = i }
    # lld: "ADDRESS ADDRESS SIZE ALIGNMENT FILE:(SECTION)"
    match($0, /:\(\.text(\.[^()]*)?\)$/) {
      section = substr($0, RSTART + 2, RLENGTH - 3)
      file = substr($0, 1, RSTART - 1)
      sub(/^ *[^ ]+ +[^ ]+ +[^ ]+ +[^ ]+ +/, "", file)
      add(section, $3, file)
    }
    # GNU ld: " SECTION ADDRESS SIZE FILE", on two lines if the name is long.
    /^\.text/ { in_text = 1; next }
    /^\./ { in_text = 0 }
    in_text && /^ \.text/ {
      if (NF == 1 && (getline rest) > 0) $0 = $0 rest
      file = $0
      sub(/^ *[^ ]+ +[^ ]+ +[^ ]+ +/, "", file)
      add($1, $3, file)
    }'
}

# write_script LAYOUT: reads the list of sections. The order of two sections, and the offset of each
# in its 64-byte line, depend only on their names and the layout's number. So code that two builds
# share is aligned alike in their layouts of one number, and the difference is not lost in noise.
write_script() {
  # A linker tries each pattern on each section, so in a large program the rest moves as one block.
  local most_patterns=4000
  echo "SECTIONS { .text.layout : { . = ALIGN(4096); . += $(($1 * 2531 % 64 * 64));"
  awk -v layout="$1" '
    function mix(x, salt,    i) {
      for (i = 0; i < 4; i++) x = (x * x + salt * 7919 + i) % 67108859
      return x
    }
    # Each four layouts in a row give a section each of the four offsets.
    function offset(hash,    bits) {
      bits = mix(hash, 1000 + int((layout - 1) / 4))
      return 16 * ((bits + layout * (bits % 8 < 4 ? 1 : 3)) % 4)
    }
    { print mix($1, layout), ". = ALIGN(64); . += " offset($1) ";", $2 }' |
    LC_ALL=C sort -n | sed -n "1,${most_patterns}s/^[0-9]* //p"
  echo ". = ALIGN(64); . += $(($1 % 4 * 16)); *(EXCLUDE_FILE(*crt1.o) .text) *(.text.*)"
  echo "} } INSERT BEFORE .text;"
  echo "SECTIONS { .data.layout : { BYTE(0); . += $(($1 * 1237 % 256 * 16)); } } INSERT BEFORE .data;"
}

layout_name() {
  printf '%s-%0*d' "$(basename -- "$program")" ${#count} "$1"
}

# Nothing appears in the folder until all layouts are linked.
link_layouts() {
  local folder=$program.layouts layout
  work=$(mktemp -d -- "$folder.XXXXXX")
  trap 'rm -rf -- "$work"' EXIT
  # A layout is one folder deeper than the program, and must leave the build's own files alone.
  link=("${link[@]//\$ORIGIN/\$ORIGIN/..}")
  link=("${link[@]//\$\{ORIGIN\}/\$ORIGIN/..}")
  if [[ ${link[*]} == *--dependency-file* ]]; then
    link+=(-Xlinker "--dependency-file=$work/dependencies")
  fi
  if [[ ${link[*]} == *-Map* ]]; then link+=(-Xlinker -Map=/dev/null); fi

  LC_ALL=C "${link[@]}" -o "$work/plain" -Xlinker "-Map=$work/map"
  list_sections <"$work/map" >"$work/sections"
  mkdir -- "$work/layouts"
  for ((layout = 1; layout <= count; layout++)); do
    write_script $layout <"$work/sections" >"$work/script"
    "${link[@]}" -o "$work/layouts/$(layout_name $layout)" -T "$work/script" ||
      fail "cannot link a layout of '$program': it takes GNU ld or lld, with its default script"
  done
  rm -rf -- "$folder"
  mv -- "$work/layouts" "$folder"
}

layouts_are_current() {
  local layout files=("$program".layouts/*)
  ((${#files[@]} == count)) || return 1
  for ((layout = 1; layout <= count; layout++)); do
    [[ $program.layouts/$(layout_name $layout) -nt $program ]] || return 1
  done
}

count=32
if [[ ${1:-} == --count ]]; then
  [[ ${2:-} =~ ^([2-9]|[1-9][0-9]{1,2})$ ]] || fail "--count takes 2 to 999, not '${2:-}'"
  count=$2
  shift 2
fi

case ${1:-} in
  --help | -h) usage ;;
  --record)
    take_command "${@:2}"
    "${@:2}"
    printf '%s\0' "$PWD" "${link[@]}" >"$(saved_command_of "$program")"
    ;;
  --replay)
    (($# == 2)) || fail "--replay takes one program"
    program=$(realpath -ms -- "$2")
    saved=$(saved_command_of "$program")
    [[ -f $saved ]] || fail "'$saved' is missing; delete '$program' and build it again"
    if layouts_are_current; then exit; fi
    mapfile -d '' link <"$saved"
    cd -- "${link[0]}"
    link=("${link[@]:1}")
    link_layouts
    ;;
  '') usage >&2 && exit 2 ;;
  -*) fail "unknown flag '$1'; see --help" ;;
  *)
    take_command "$@"
    "$@"
    link_layouts
    ;;
esac

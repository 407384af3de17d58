# shellcheck shell=bash
# run_programs shared|static: checks the programs of consumer/, in the folder where they were built.
run_programs() {
  prints '^1 scope$' ./observed trace.json.gz
  prints '"name": ?"observed"' gzip --decompress --stdout trace.json.gz
  prints 'median 0.001 s' ./timed
  prints 'median 0.001 s' timed.layouts/timed-2
  # This program calls nothing but guards, so a static link could leave out the rest.
  never_prints . ./guarded
  prints 'guarded_step +3 ' env RECFN=summary ./guarded
  [[ ! -e benchmarked ]] || prints '^empty_loop$' ./benchmarked --benchmark_list_tests

  never_prints 'NEEDED.*(fmt|librecfn\.)' readelf --dynamic timed
  if [[ $1 == shared ]]; then
    prints 'NEEDED.*librecfn\.so\.2\]' readelf --dynamic guarded
    never_prints NODELETE readelf --dynamic libplugin.so
  else
    never_prints 'NEEDED.*librecfn' readelf --dynamic guarded timed
    prints NODELETE readelf --dynamic libplugin.so
  fi
}

#!/bin/sh
# Stands in for nvidia-smi 590. It answers from the files that simulated_hardware.py writes.
folder=$NCCLBENCH_ROOT/smi
[ -e "$folder/hang" ] && exec sleep 600
case "$*" in
--help-query-gpu) head -n 1 "$folder/gpus" | tr '|' '\n' | sed 's/.*/"&"\nWhat it means.\n/' ;;
--query-gpu=*" --format=csv,noheader,nounits")
  awk -F '|' -v "fields=${1#*=}" '
    NR == 1 { for (at = 1; at <= NF; at++) column[$at] = at; count = split(fields, names, ","); next }
    {
      for (at = 1; at <= count; at++) {
        if (!(names[at] in column)) { print "Field \"" names[at] "\" is not a valid field to query."; exit 2 }
        line = (at == 1 ? "" : line ", ") $column[names[at]]
      }
      print line
    }' "$folder/gpus" ;;
"nvlink -s") cat "$folder/links" ;;
"nvlink -e") cat "$folder/errors" ;;
*) echo "Invalid combination of input arguments." && exit 2 ;;
esac

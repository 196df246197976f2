# Passes one run's table through whole and keeps its other lines within a budget, since the kubelet serves only the
# last 10 MiB of a log. Each kind of line has its own budget, so that no flood pushes out a line that a diagnosis needs.
BEGIN {
  while ((getline hint <(state "/info_hints")) > 0) hints[++info_hints] = substr(hint, 2, length(hint) - 2)
  all_hints = info_hints
  while ((getline hint <(state "/other_hints")) > 0) hints[++all_hints] = substr(hint, 2, length(hint) - 2)
  budget["first"] = (rows < 20000 ? 4000000 : 1000000) / runs
  budget["again"] = budget["devices"] = 400000 / runs
  budget["noise"] = budget["info"] = 100000 / runs
  budget["table"] = 6000000
}

/^#ncclbench-drained/ { exit }

# Open MPI 4 tags each chunk that it reads, so one rank's text can cut into another's line.
{
  text = $0
  tag = ""
  while (match(text, /\[[^][ ]*[0-9]\]<std(out|err|diag)>:/)) {
    if (RSTART > 1) unfinished[tag] = substr(unfinished[tag] substr(text, 1, RSTART - 1), 1, 4000)
    tag = substr(text, RSTART, RLENGTH)
    text = substr(text, RSTART + RLENGTH)
  }
  if (tag in unfinished) {
    text = unfinished[tag] text
    delete unfinished[tag]
  }
  handle(tag, substr(text, 1, 1000))
}

END {
  for (tag in unfinished) handle(tag, unfinished[tag])
  for (at = last - 19; at <= last; at++) if (at > 0) print prefix tail[at % 20]
  if (spent["devices"] > budget["devices"]) print prefix "#ncclbench devices ranks=" ranks " nodes=" nodes
  if (dropped) print prefix "#ncclbench trimmed lines=" dropped
}

function handle(tag, text,    is_info, fields, at) {
  is_info = index(text, "NCCL INFO ")
  # A reader would take what stands before a tag for another rank's.
  if (prefix != "") tag = ""
  if (text ~ /^ ?# +Rank +[0-9]+ .*on .* device /) {
    split(substr(text, index(text, " on ") + 4), fields, " ")
    if (!(fields[1] in hosts)) nodes += hosts[fields[1]] = 1
    split(text, fields, " ")
    if (!(fields[3] in seen_ranks)) ranks += seen_ranks[fields[3]] = 1
    emit("devices", text)
  } else if (text ~ /^ *[0-9][-+.0-9e]* +[0-9]/ && text ~ /^ *[0-9]+ +[0-9]+ +[a-z]|^  +[0-9][^ ]* +[0-9][^ ]* +[0-9]/) {
    note_row(text)
    emit("table", is_info && !has_hint(text, info_hints) ? substr(text, 1, is_info + 9) : text)
  } else if (text ~ /^ ?#/ && text ~ /^ ?#$|Collective test|nThread|Using devices|-place| algbw |elements|Out of bounds|Avg bus|^# (Compute device|Group of|PyTorch|Rank variable) /) {
    for (at = split(text, fields, " "); at > 1; at--) if (fields[at] == "busbw") busbw_column = at - 1
    emit("table", text)
  } else if (text != "" && !needed(tag, text, is_info)) {
    if (!emit(is_info ? "info" : "noise", tag text) && !is_info) tail[++last % 20] = substr(tag text, 1, 300)
  }
}

function note_row(text,    fields) {
  split(text, fields, " ")
  if (busbw_column < 3) return
  micros = fields[busbw_column - 2] + 0
  if (fields[busbw_column] + 0 > peak) peak = fields[busbw_column] + 0
}

function has_hint(text, count,    at) {
  for (at = 1; at <= count; at++) if (index(text, hints[at])) return at
  return 0
}

# Keeps each new wording of a fact or a signature, and its repeats on a few other hosts.
function needed(tag, text, is_info,    plain, at, key, shape, host) {
  plain = text
  if (!is_info) gsub(/  +/, " ", plain)
  if (!(at = has_hint(plain, is_info ? info_hints : all_hints))) return 0
  host = tag
  if (match(plain, /[^ :]+:[0-9]+:[0-9]+ \[/)) {
    host = substr(plain, RSTART, index(substr(plain, RSTART), ":"))
    key = substr(plain, RSTART + RLENGTH + 3)
  } else key = plain
  if (index(key, "] via ")) key = substr(key, index(key, "] via ") - 7)
  if (!(key in wordings)) {
    shape = key
    gsub(/[0-9a-f]+/, "", shape)
    if (shape in shapes ? shapes[shape] >= 6 : hint_uses[at]++ >= 100) return repeat_of(shape, key, tag text)
    shapes[shape]++
    wordings[key] = 1
    told[key, host] = 1
    return emit("first", tag text) + 1
  }
  if ((key, host) in told || wordings[key] >= 16) return ++dropped
  wordings[key]++
  told[key, host] = 1
  return emit("again", tag text) + 1
}

# In a flood of one shape, a line is still new if it carries a status code that the others lack.
function repeat_of(shape, key, line) {
  if (!match(key, /(error |status=)[A-Z_(]*[0-9]+/)) return ++dropped
  shape = shape substr(key, RSTART, RLENGTH)
  if (shape in codes || code_count++ > 100) return ++dropped
  codes[shape] = 1
  return emit("first", line) + 1
}

function emit(kind, line) {
  if ((spent[kind] += length(line) + 1) > budget[kind]) {
    dropped++
    return 0
  }
  print prefix line
  fflush()
  # For the launcher: how far the run has got, the time of its last row, and its best bus bandwidth.
  if (progress != "" && kind != "noise" && kind != "info") {
    printf "%d %.0f %g\n", ++emitted, micros, peak >progress
    close(progress)
  }
  return 1
}

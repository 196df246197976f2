# Joins what a worker read before, under load and after into one marker for each device.
BEGIN {
  for (at = split(counters, names, " "); at > 0; at--) wanted[names[at]] = "counter"
  for (at = split(others, names, " "); at > 0; at--) wanted[names[at]] = "value"
}

!($3 in wanted) || $4 == "" || $4 ~ /N\/A|^\[|^Unknown/ { next }

{
  device = "kind=" $1 " name=" encoded($2)
  key = device SUBSEP $3
  if (!(device in fields)) order[++devices] = device
  if (!(key in value)) fields[device] = fields[device] " " $3
  if (when == "before") first[key] = $4
  if (when == "after") last[key] = $4
  if (when == "after" && $3 == "listed") some_listed = 1
  # An idle PCIe link may slow down, so its best counts.
  if ($3 !~ /^current_link/ || !(key in value) || $4 + 0 > value[key] + 0) value[key] = $4
}

END {
  for (each = 1; each <= devices; each++) {
    line = ""
    count = split(fields[order[each]], names, " ")
    for (at = 1; at <= count; at++) line = line shown(order[each] SUBSEP names[at], names[at])
    print "#ncclbench reading node=" node " " order[each] line
  }
}

# A counter's total is history, so only a rise is shown.
function shown(key, name,    rise) {
  if (name == "listed") return some_listed && !(key in last) ? " listed=no" : ""
  if (wanted[name] == "value") return " " name "=" encoded(value[key])
  rise = (key in first) && (key in last) ? number(last[key]) - number(first[key]) : 0
  return rise > 0 ? sprintf(" %s=+%.0f", name, rise) : ""
}

function number(text) {
  sub(/^[^0-9]*/, "", text)
  return text + 0
}

function encoded(text) {
  gsub(/%/, "%25", text)
  gsub(/ /, "%20", text)
  return text
}

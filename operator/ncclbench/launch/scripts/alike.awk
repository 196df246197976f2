# Prints the workers' readings, one file each. Of many nodes that read alike it prints a few, and counts the rest.
FNR == 1 { flush_node() }

{
  text = text $0 "\n"
  node = $3
  for (at = 4; at <= NF; at++) {
    split($at, pair, "=")
    # Of a rise, only its number of digits.
    if (!index(" seconds path interface " serials " ", " " pair[1] " ")) shape = shape (pair[2] ~ /^\+/ ? pair[1] length(pair[2]) : $at)
  }
}

END {
  flush_node()
  for (shape in others) print "#ncclbench reading " example[shape] " kind=alike nodes=" others[shape]
}

function flush_node() {
  if (text != "" && (nodes <= 64 || shown[shape] < 8) && (spent += length(text)) < 1500000) {
    printf "%s", text
    shown[shape]++
    example[shape] = node
  } else if (shape in example) others[shape]++
  text = shape = ""
}

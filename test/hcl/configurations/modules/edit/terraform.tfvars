sites = {
  blue  = { pages = ["home"], title = "Blue <&> co" }
  green = {}
}

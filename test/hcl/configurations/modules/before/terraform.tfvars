sites = {
  blue        = { pages = ["home", "about"], title = "Blue <&> co" }
  "a b/$${c}" = {}
}

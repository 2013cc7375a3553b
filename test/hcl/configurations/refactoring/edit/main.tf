resource "random_id" "last" { byte_length = 2 }

moved {
  from = random_id.second
  to   = random_id.last
}

moved {
  from = random_id.first
  to   = random_id.second
}

resource "random_id" "single" {
  count       = 1
  byte_length = 3
}

resource "random_id" "keyed" {
  for_each    = toset(["a"])
  byte_length = 4
}

moved {
  from = random_id.counted[0]
  to   = random_id.keyed["a"]
}

removed {
  from = local_file.kept
  lifecycle { destroy = false }
}

module "named" {
  source   = "./child"
  for_each = { one = 1 }
}

moved {
  from = module.plain
  to   = module.named["one"]
}

resource "random_integer" "imported" {
  min = 1
  max = 50
}

import {
  to = random_integer.imported
  id = "17,1,50"
}

output "imported" { value = random_integer.imported.result }

variable "revision" { default = 1 }

resource "terraform_data" "settings" {
  input = { zones = toset(["b", "a"]), limit = 9007199254740993, ratio = 0.25, revision = var.revision, none = tostring(null) }
}

resource "random_id" "follower" {
  byte_length = 2
  lifecycle { replace_triggered_by = [terraform_data.settings] }
}

resource "random_id" "base" { byte_length = 2 }

resource "random_id" "rolling" {
  byte_length = 2
  prefix      = random_id.base.hex
  keepers     = { revision = var.revision }
  lifecycle { create_before_destroy = true }
}

resource "random_id" "settled" {
  byte_length = 2
  keepers     = { revision = var.revision, fixed = "yes" }
  lifecycle {
    ignore_changes  = [keepers["revision"]]
    prevent_destroy = true
  }
}

resource "terraform_data" "stamp" {
  input = timestamp()
  lifecycle { ignore_changes = all }
}

resource "random_id" "optional" {
  byte_length = 2
  lifecycle { enabled = var.revision == 1 }
}

check "revision" {
  assert {
    condition     = var.revision > 0
    error_message = "A revision starts at 1."
  }
}

output "zones" { value = terraform_data.settings.output.zones }
output "optional" { value = try(random_id.optional.hex, null) }

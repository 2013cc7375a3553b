resource "random_id" "first" { byte_length = 2 }
resource "random_id" "single" { byte_length = 3 }

resource "random_id" "counted" {
  count       = 2
  byte_length = 4
}

resource "local_file" "kept" {
  filename = "kept.txt"
  content  = "kept"
}

module "plain" { source = "./child" }

variable "path" { type = string }
variable "facts" { type = map(string) }

resource "local_file" "page" {
  filename = var.path
  content  = templatefile("${path.module}/page.tftpl", { facts = var.facts, from = path.module })
}

output "path" { value = local_file.page.filename }

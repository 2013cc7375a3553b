variable "name" {}
variable "pages" { type = list(string) }
variable "title" { type = string }

resource "random_id" "build" {
  byte_length = 4
  keepers     = { name = var.name }
}

module "page" {
  source = "../page"
  count  = length(var.pages)
  path   = format("out/%s/%02d-%s.html", var.name, count.index, var.pages[count.index])
  facts  = { title = var.title, build = random_id.build.hex }
}

output "build" { value = random_id.build.hex }
output "pages" { value = module.page[*].path }

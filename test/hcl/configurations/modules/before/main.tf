variable "sites" {
  type = map(object({ pages = optional(list(string), ["home"]), title = optional(string) }))
}

module "site" {
  source   = "./site"
  for_each = var.sites
  name     = replace(each.key, "/\\W/", "-")
  pages    = each.value.pages
  title    = coalesce(each.value.title, title(each.key))
}

resource "local_file" "index" {
  filename = "${path.module}/out/index.yaml"
  content  = yamlencode({ for name, site in module.site : name => site.pages })
}

output "builds" {
  value = { for name, site in module.site : name => site.build }
}

output "pages" {
  value = toset(flatten(values(module.site)[*].pages))
}

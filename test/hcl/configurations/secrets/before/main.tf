variable "token" { sensitive = true }
variable "user" {}

resource "random_password" "db" { length = 20 }
resource "tls_private_key" "deploy" { algorithm = "ED25519" }

resource "terraform_data" "login" {
  input = { user = var.user, token = var.token, more = tomap({ password = random_password.db.result, host = "db" }) }
}

resource "local_sensitive_file" "key" {
  filename = "overridden.pem"
  content  = "${var.user}\n${sha256(tls_private_key.deploy.private_key_pem)}"
}

output "password" {
  value     = random_password.db.result
  sensitive = true
}

output "fingerprint" { value = tls_private_key.deploy.public_key_fingerprint_sha256 }

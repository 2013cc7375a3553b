resource "local_sensitive_file" "key" { filename = "key.pem" }

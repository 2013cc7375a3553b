variable "zones" { default = 2 }
variable "ports" { default = [443] }

module "net" {
  source = "./net"
  cidr   = "10.20.0.0/16"
  zones  = var.zones
  ports  = var.ports
}

resource "aws_cloudwatch_log_group" "west" {
  provider = aws.west
  name     = "/${terraform.workspace}/west"
}

data "aws_iam_policy_document" "logs" {
  dynamic "statement" {
    for_each = var.ports
    content {
      sid       = "Port${statement.value}"
      actions   = ["logs:PutLogEvents"]
      resources = ["${aws_cloudwatch_log_group.west.arn}:*"]
    }
  }
}

resource "aws_iam_policy" "logs" {
  name   = "logs"
  policy = data.aws_iam_policy_document.logs.json
}

output "subnets" { value = module.net.subnets }

variable "cidr" { type = string }
variable "zones" { type = number }
variable "ports" { type = set(number) }

data "aws_region" "here" {}

resource "aws_vpc" "this" {
  cidr_block = var.cidr
  tags       = { Name = "round-trip" }
}

resource "aws_subnet" "this" {
  count             = var.zones
  vpc_id            = aws_vpc.this.id
  cidr_block        = cidrsubnet(aws_vpc.this.cidr_block, 8, count.index)
  availability_zone = "${data.aws_region.here.region}${element(["a", "b", "c"], count.index)}"
}

resource "aws_security_group" "this" {
  name   = "web"
  vpc_id = aws_vpc.this.id

  dynamic "ingress" {
    for_each = var.ports
    iterator = port
    content {
      from_port   = port.value
      to_port     = port.value
      protocol    = "tcp"
      cidr_blocks = [var.cidr]
    }
  }
}

output "subnets" { value = aws_subnet.this[*].id }

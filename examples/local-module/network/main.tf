terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6.0" }
  }
}

variable "cidr" {
  description = "The addresses of the whole network."
  type        = string
}

variable "zones" {
  description = "Each gets a subnet."
  type        = list(string)
}

resource "aws_vpc" "this" {
  cidr_block = var.cidr
}

resource "aws_subnet" "private" {
  count             = length(var.zones)
  vpc_id            = aws_vpc.this.id
  availability_zone = var.zones[count.index]
  cidr_block        = cidrsubnet(var.cidr, 8, count.index)
}

output "subnet_ids" {
  description = "In the order of the zones."
  value       = aws_subnet.private[*].id
}

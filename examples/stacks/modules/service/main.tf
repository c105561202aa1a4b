variable "servers" {
  type = number
}

variable "subnet_id" {
  type = string
}

variable "database_id" {
  type = string
}

# A server cannot move to another subnet, so it is replaced.
resource "terraform_data" "server" {
  count            = var.servers
  triggers_replace = var.subnet_id
  input = {
    release  = "1.0.0"
    database = var.database_id
  }
}

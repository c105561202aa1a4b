terraform {
  backend "local" {
    path = "../../state/production-network.tfstate"
  }
}

# terraform_data stands in for a cloud's objects. A new range makes a new subnet, with a new id.
resource "terraform_data" "subnet" {
  triggers_replace = "10.2.0.0/24"
}

resource "terraform_data" "private_subnet" {
  triggers_replace = "10.2.100.0/24"
}

output "subnet_id" {
  value = terraform_data.subnet.id
}

output "private_subnet_id" {
  value = terraform_data.private_subnet.id
}

terraform {
  backend "local" {
    path = "../../state/staging-network.tfstate"
  }
}

# terraform_data stands in for a cloud's objects. A new range makes a new subnet, with a new id.
resource "terraform_data" "subnet" {
  triggers_replace = "10.1.0.0/24"
}

resource "terraform_data" "private_subnet" {
  triggers_replace = "10.1.100.0/24"
}

output "subnet_id" {
  value = terraform_data.subnet.id
}

output "private_subnet_id" {
  value = terraform_data.private_subnet.id
}

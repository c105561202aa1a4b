terraform {
  backend "local" {
    path = "../../state/production-data.tfstate"
  }
}

data "terraform_remote_state" "network" {
  backend = "local"
  config = {
    path = "../../state/production-network.tfstate"
  }
}

resource "terraform_data" "database" {
  triggers_replace = data.terraform_remote_state.network.outputs.private_subnet_id
}

output "database_id" {
  value = terraform_data.database.id
}

terraform {
  backend "local" {
    path = "../../state/staging-data.tfstate"
  }
}

data "terraform_remote_state" "network" {
  backend = "local"
  config = {
    path = "../../state/staging-network.tfstate"
  }
}

resource "terraform_data" "database" {
  triggers_replace = data.terraform_remote_state.network.outputs.private_subnet_id
}

output "database_id" {
  value = terraform_data.database.id
}

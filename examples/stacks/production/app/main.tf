terraform {
  backend "local" {
    path = "../../state/production-app.tfstate"
  }
}

data "terraform_remote_state" "network" {
  backend = "local"
  config = {
    path = "../../state/production-network.tfstate"
  }
}

data "terraform_remote_state" "data" {
  backend = "local"
  config = {
    path = "../../state/production-data.tfstate"
  }
}

module "web" {
  source      = "../../modules/service"
  servers     = 2
  subnet_id   = data.terraform_remote_state.network.outputs.subnet_id
  database_id = data.terraform_remote_state.data.outputs.database_id
}

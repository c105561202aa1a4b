terraform {
  backend "local" {
    path = "../../state/staging-app.tfstate"
  }
}

data "terraform_remote_state" "network" {
  backend = "local"
  config = {
    path = "../../state/staging-network.tfstate"
  }
}

data "terraform_remote_state" "data" {
  backend = "local"
  config = {
    path = "../../state/staging-data.tfstate"
  }
}

module "web" {
  source      = "../../modules/service"
  servers     = 1
  subnet_id   = data.terraform_remote_state.network.outputs.subnet_id
  database_id = data.terraform_remote_state.data.outputs.database_id
}

# n instances in three layers. The count of each of the last two waits for the layer before it, so an apply takes three rounds.
variable "n" { type = number }

# false gives the same objects in one round.
variable "late" { default = true }

locals { third = floor(var.n / 3) }

resource "terraform_data" "network" {
  count = var.n - 2 * local.third
  input = { name = "network-${count.index}", size = local.third }
}

resource "terraform_data" "vm" {
  count = var.late ? terraform_data.network[0].output.size : local.third
  input = { name = "vm-${count.index}", size = local.third, network = terraform_data.network[count.index].id }
}

resource "terraform_data" "record" {
  count = var.late ? terraform_data.vm[0].output.size : local.third
  input = { name = "record-${count.index}", vm = terraform_data.vm[count.index].id }
}

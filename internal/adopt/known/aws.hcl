# AWS provider 6.46

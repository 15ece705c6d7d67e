target triple = "amdgcn-amd-amdhsa"

define void @helper() {
  ret void
}

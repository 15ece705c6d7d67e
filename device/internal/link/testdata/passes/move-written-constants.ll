; The table is only read, and must stay where its reader expects it.
@factor = internal addrspace(4) global i32 0
@table = internal addrspace(4) global i32 5

define void @write() {
  %x = call i32 @read(ptr addrspace(4) @table)
  store i32 %x, ptr addrspacecast (ptr addrspace(4) @factor to ptr)
  %generic = addrspacecast ptr addrspace(4) @factor to ptr
  store i32 2, ptr %generic
  ret void
}

declare i32 @read(ptr addrspace(4))

; target: sm_90
; The table comes before what it points to, and one of those before its own text.
@table = addrspace(1) constant [2 x ptr addrspace(1)] [ptr addrspace(1) @name, ptr addrspace(1) @value]
@name = addrspace(1) global ptr addrspace(1) @text
@value = addrspace(1) global i32 7
@text = addrspace(1) constant [2 x i8] c"a\00"

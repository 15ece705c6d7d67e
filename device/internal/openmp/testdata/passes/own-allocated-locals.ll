; The team's own array stays in shared memory. What all teams, or all of a region's threads, would share does not.
@tile = internal addrspace(3) global [4 x i32] poison
@count = internal addrspace(1) global i32 poison
@mine.1 = internal addrspace(3) global [4 x i32] poison, align 16
@f.kept = internal addrspace(3) global i32 poison
@environment = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 1, i8 1, i8 1, i32 1, i32 0, i32 0, i32 0, i32 0, i32 0 } }

define amdgpu_kernel void @kernel(ptr %launch) {
  %role = call i32 @__kmpc_target_init(ptr @environment, ptr %launch)
  store i32 1, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  store i32 2, ptr addrspacecast (ptr addrspace(1) @count to ptr)
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr null, i64 0, i32 0)
  ret void
}

define internal void @region(ptr %global, ptr %bound) {
  store i32 3, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @mine.1 to ptr), i64 4)
  store i32 4, ptr addrspacecast (ptr addrspace(3) @f.kept to ptr)
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

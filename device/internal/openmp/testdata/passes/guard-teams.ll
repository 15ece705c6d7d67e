; target: sm_90
; The leader runs the whole of the first loop, and nothing is broadcast from it. The count
; that it loads decides whether the region runs, so that is broadcast. The last store needs no barrier.
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 1, i8 1, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch, ptr %data) {
entry:
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr %launch)
  br label %fill

fill:
  %i = phi i32 [ 0, %entry ], [ %next, %fill ]
  %element = getelementptr i32, ptr %data, i32 %i
  store i32 %i, ptr %element
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 8
  br i1 %more, label %fill, label %choose

choose:
  %count = load i32, ptr %data
  %any = icmp sgt i32 %count, 0
  br i1 %any, label %run, label %done

run:
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr null, i64 0, i32 0)
  br label %done

done:
  store i32 %count, ptr %data
  ret void
}

define internal void @region(ptr %gtid, ptr %bound) {
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

; target: x86_64
; The loop's body and the task get their copies.

%struct.ident_t = type { i32, i32, i32, i32, ptr }
%struct.anon = type {}
%struct.kmp_task_t_with_privates = type { %struct.kmp_task_t }
%struct.kmp_task_t = type { ptr, ptr, i32, %union.kmp_cmplrdata_t, %union.kmp_cmplrdata_t }
%union.kmp_cmplrdata_t = type { ptr }

@g = global i32 0
@0 = private unnamed_addr constant [23 x i8] c";unknown;unknown;0;0;;\00"
@1 = private unnamed_addr constant %struct.ident_t { i32 0, i32 514, i32 0, i32 22, ptr @0 }
@2 = private unnamed_addr constant %struct.ident_t { i32 0, i32 2, i32 0, i32 22, ptr @0 }
@.gomp_critical_user_.reduction.var = common global [8 x i32] zeroinitializer
@3 = private unnamed_addr constant %struct.ident_t { i32 0, i32 18, i32 0, i32 22, ptr @0 }

define void @loop() {
entry:
  %.omp.iv = alloca i32
  %tmp = alloca i32
  %.omp.lb = alloca i32
  %.omp.ub = alloca i32
  %.omp.stride = alloca i32
  %.omp.is_last = alloca i32
  %g = alloca i32
  %i = alloca i32
  %.omp.reduction.red_list = alloca [1 x ptr]
  %0 = call i32 @__kmpc_global_thread_num(ptr @2)
  store i32 0, ptr %.omp.lb
  store i32 7, ptr %.omp.ub
  store i32 1, ptr %.omp.stride
  store i32 0, ptr %.omp.is_last
  store i32 0, ptr %g
  call void @__kmpc_for_static_init_4(ptr @1, i32 %0, i32 34, ptr %.omp.is_last, ptr %.omp.lb, ptr %.omp.ub, ptr %.omp.stride, i32 1, i32 1)
  %1 = load i32, ptr %.omp.ub
  %cmp = icmp sgt i32 %1, 7
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:
  br label %cond.end

cond.false:
  %2 = load i32, ptr %.omp.ub
  br label %cond.end

cond.end:
  %cond = phi i32 [ 7, %cond.true ], [ %2, %cond.false ]
  store i32 %cond, ptr %.omp.ub
  %3 = load i32, ptr %.omp.lb
  store i32 %3, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.cond:
  %4 = load i32, ptr %.omp.iv
  %5 = load i32, ptr %.omp.ub
  %cmp1 = icmp sle i32 %4, %5
  br i1 %cmp1, label %omp.inner.for.body, label %omp.inner.for.end

omp.inner.for.body:
  %6 = load i32, ptr %.omp.iv
  %mul = mul nsw i32 %6, 1
  %add = add nsw i32 0, %mul
  store i32 %add, ptr %i
  %7 = load i32, ptr %i
  %8 = load i32, ptr @g
  %add2 = add nsw i32 %8, %7
  store i32 %add2, ptr @g
  br label %omp.body.continue

omp.body.continue:
  br label %omp.inner.for.inc

omp.inner.for.inc:
  %9 = load i32, ptr %.omp.iv
  %add3 = add nsw i32 %9, 1
  store i32 %add3, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.end:
  br label %omp.loop.exit

omp.loop.exit:
  call void @__kmpc_for_static_fini(ptr @1, i32 %0)
  %10 = getelementptr [1 x ptr], ptr %.omp.reduction.red_list, i64 0, i64 0
  store ptr %g, ptr %10
  %11 = call i32 @__kmpc_reduce_nowait(ptr @3, i32 %0, i32 1, i64 8, ptr %.omp.reduction.red_list, ptr @loop.omp.reduction.reduction_func, ptr @.gomp_critical_user_.reduction.var)
  switch i32 %11, label %.omp.reduction.default [
    i32 1, label %.omp.reduction.case1
    i32 2, label %.omp.reduction.case2
  ]

.omp.reduction.case1:
  %12 = load i32, ptr @g
  %13 = load i32, ptr %g
  %add4 = add nsw i32 %12, %13
  store i32 %add4, ptr @g
  call void @__kmpc_end_reduce_nowait(ptr @3, i32 %0, ptr @.gomp_critical_user_.reduction.var)
  br label %.omp.reduction.default

.omp.reduction.case2:
  %14 = load i32, ptr %g
  %15 = atomicrmw add ptr @g, i32 %14 monotonic
  br label %.omp.reduction.default

.omp.reduction.default:
  ret void
}

declare i32 @__kmpc_global_thread_num(ptr)

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

declare void @__kmpc_for_static_fini(ptr, i32)

define internal void @loop.omp.reduction.reduction_func(ptr %0, ptr %1) {
entry:
  %.addr = alloca ptr
  %.addr1 = alloca ptr
  store ptr %0, ptr %.addr
  store ptr %1, ptr %.addr1
  %2 = load ptr, ptr %.addr
  %3 = load ptr, ptr %.addr1
  %4 = getelementptr [1 x ptr], ptr %3, i64 0, i64 0
  %5 = load ptr, ptr %4
  %6 = getelementptr [1 x ptr], ptr %2, i64 0, i64 0
  %7 = load ptr, ptr %6
  %8 = load i32, ptr %7
  %9 = load i32, ptr %5
  %add = add nsw i32 %8, %9
  store i32 %add, ptr %7
  ret void
}

declare i32 @__kmpc_reduce_nowait(ptr, i32, i32, i64, ptr, ptr, ptr)

declare void @__kmpc_end_reduce_nowait(ptr, i32, ptr)

define void @task() {
entry:
  %agg.captured = alloca %struct.anon
  %0 = call i32 @__kmpc_global_thread_num(ptr @2)
  %1 = call ptr @__kmpc_omp_task_alloc(ptr @2, i32 %0, i32 1, i64 40, i64 0, ptr @.omp_task_entry.)
  %2 = getelementptr %struct.kmp_task_t_with_privates, ptr %1, i32 0, i32 0
  %3 = call i32 @__kmpc_omp_task(ptr @2, i32 %0, ptr %1)
  ret void
}

define internal void @.omp_outlined.(i32 %.global_tid., ptr noalias %.part_id., ptr noalias %.privates., ptr noalias %.copy_fn., ptr %.task_t., ptr noalias %__context) {
entry:
  %.global_tid..addr = alloca i32
  %.part_id..addr = alloca ptr
  %.privates..addr = alloca ptr
  %.copy_fn..addr = alloca ptr
  %.task_t..addr = alloca ptr
  %__context.addr = alloca ptr
  store i32 %.global_tid., ptr %.global_tid..addr
  store ptr %.part_id., ptr %.part_id..addr
  store ptr %.privates., ptr %.privates..addr
  store ptr %.copy_fn., ptr %.copy_fn..addr
  store ptr %.task_t., ptr %.task_t..addr
  store ptr %__context, ptr %__context.addr
  %0 = load ptr, ptr %__context.addr
  %1 = load i32, ptr %.global_tid..addr
  %2 = call ptr @__kmpc_task_reduction_get_th_data(i32 %1, ptr null, ptr @g)
  %3 = load i32, ptr @g
  %inc = add nsw i32 %3, 1
  store i32 %inc, ptr @g
  ret void
}

declare ptr @__kmpc_task_reduction_get_th_data(i32, ptr, ptr)

define internal i32 @.omp_task_entry.(i32 %0, ptr noalias %1) {
entry:
  %.addr = alloca i32
  %.addr1 = alloca ptr
  store i32 %0, ptr %.addr
  store ptr %1, ptr %.addr1
  %2 = load i32, ptr %.addr
  %3 = load ptr, ptr %.addr1
  %4 = getelementptr %struct.kmp_task_t_with_privates, ptr %3, i32 0, i32 0
  %5 = getelementptr %struct.kmp_task_t, ptr %4, i32 0, i32 2
  %6 = getelementptr %struct.kmp_task_t, ptr %4, i32 0, i32 0
  %7 = load ptr, ptr %6
  call void @.omp_outlined.(i32 %2, ptr %5, ptr null, ptr null, ptr %3, ptr %7)
  ret i32 0
}

declare noalias ptr @__kmpc_omp_task_alloc(ptr, i32, i32, i64, i64, ptr)

declare i32 @__kmpc_omp_task(ptr, i32, ptr)


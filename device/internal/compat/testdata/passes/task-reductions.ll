; target: x86_64
; The original gets an item, and the group sets the section's length.

%struct.ident_t = type { i32, i32, i32, i32, ptr }
%struct.kmp_taskred_input_t = type { ptr, ptr, i64, ptr, ptr, ptr, i32 }

@reduction_size.a_26.artificial. = common thread_local global i64 0
@0 = private unnamed_addr constant [23 x i8] c";unknown;unknown;0;0;;\00"
@1 = private unnamed_addr constant %struct.ident_t { i32 0, i32 2, i32 0, i32 22, ptr @0 }
@.gomp_critical_user_.reduction.var = common global [8 x i32] zeroinitializer
@2 = private unnamed_addr constant %struct.ident_t { i32 0, i32 18, i32 0, i32 22, ptr @0 }

define void @f(ptr %a, i64 %n) {
entry:
  %a.addr = alloca ptr
  %n.addr = alloca i64
  store ptr %a, ptr %a.addr
  store i64 %n, ptr %n.addr
  %0 = load ptr, ptr %a.addr
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr @1, i32 2, ptr @f.omp_outlined, ptr %0, ptr %n.addr)
  ret void
}

define internal void @f.omp_outlined(ptr noalias %.global_tid., ptr noalias %.bound_tid., ptr %a, ptr align 8 dereferenceable(8) %n) {
entry:
  %.global_tid..addr = alloca ptr
  %.bound_tid..addr = alloca ptr
  %a.addr = alloca ptr
  %n.addr = alloca ptr
  %saved_stack = alloca ptr
  %__vla_expr0 = alloca i64
  %tmp = alloca ptr
  %.rd_input. = alloca [1 x %struct.kmp_taskred_input_t]
  %.task_red. = alloca ptr
  %.omp.reduction.red_list = alloca [2 x ptr]
  store ptr %.global_tid., ptr %.global_tid..addr
  store ptr %.bound_tid., ptr %.bound_tid..addr
  store ptr %a, ptr %a.addr
  store ptr %n, ptr %n.addr
  %0 = load ptr, ptr %n.addr
  %1 = load ptr, ptr %a.addr
  %arrayidx = getelementptr i32, ptr %1, i64 0
  %2 = load i64, ptr %0
  %lb_add_len = add nsw i64 -1, %2
  %3 = load ptr, ptr %a.addr
  %arrayidx1 = getelementptr i32, ptr %3, i64 %lb_add_len
  %4 = ptrtoint ptr %arrayidx1 to i64
  %5 = ptrtoint ptr %arrayidx to i64
  %6 = sub i64 %4, %5
  %7 = sdiv exact i64 %6, ptrtoint (ptr getelementptr (i32, ptr null, i32 1) to i64)
  %8 = add i64 %7, 1
  %9 = mul i64 %8, ptrtoint (ptr getelementptr (i32, ptr null, i32 1) to i64)
  %10 = call ptr @llvm.stacksave.p0()
  store ptr %10, ptr %saved_stack
  %vla = alloca i32, i64 %8
  store i64 %8, ptr %__vla_expr0
  %11 = getelementptr i32, ptr %vla, i64 %8
  %omp.arrayinit.isempty = icmp eq ptr %vla, %11
  br i1 %omp.arrayinit.isempty, label %omp.arrayinit.done, label %omp.arrayinit.body

omp.arrayinit.body:
  %omp.arraycpy.destElementPast = phi ptr [ %vla, %entry ], [ %omp.arraycpy.dest.element, %omp.arrayinit.body ]
  store i32 0, ptr %omp.arraycpy.destElementPast
  %omp.arraycpy.dest.element = getelementptr i32, ptr %omp.arraycpy.destElementPast, i32 1
  %omp.arraycpy.done = icmp eq ptr %omp.arraycpy.dest.element, %11
  br i1 %omp.arraycpy.done, label %omp.arrayinit.done, label %omp.arrayinit.body

omp.arrayinit.done:
  %12 = load ptr, ptr %a.addr
  %13 = ptrtoint ptr %12 to i64
  %14 = ptrtoint ptr %arrayidx to i64
  %15 = sub i64 %13, %14
  %16 = sdiv exact i64 %15, ptrtoint (ptr getelementptr (i32, ptr null, i32 1) to i64)
  %17 = getelementptr i32, ptr %vla, i64 %16
  store ptr %17, ptr %tmp
  %.rd_input.gep. = getelementptr [1 x %struct.kmp_taskred_input_t], ptr %.rd_input., i64 0, i64 0
  %18 = getelementptr %struct.kmp_taskred_input_t, ptr %.rd_input.gep., i32 0, i32 0
  %19 = load ptr, ptr %a.addr
  %arrayidx2 = getelementptr i32, ptr %19, i64 0
  %20 = load i64, ptr %0
  %lb_add_len3 = add nsw i64 -1, %20
  %21 = load ptr, ptr %a.addr
  %arrayidx4 = getelementptr i32, ptr %21, i64 %lb_add_len3
  store ptr %vla, ptr %18
  %22 = getelementptr %struct.kmp_taskred_input_t, ptr %.rd_input.gep., i32 0, i32 1
  store ptr %arrayidx2, ptr %22
  %23 = ptrtoint ptr %arrayidx4 to i64
  %24 = ptrtoint ptr %arrayidx2 to i64
  %25 = sub i64 %23, %24
  %26 = sdiv exact i64 %25, ptrtoint (ptr getelementptr (i32, ptr null, i32 1) to i64)
  %27 = add i64 %26, 1
  %28 = mul i64 %27, ptrtoint (ptr getelementptr (i32, ptr null, i32 1) to i64)
  %29 = getelementptr %struct.kmp_taskred_input_t, ptr %.rd_input.gep., i32 0, i32 2
  store i64 %28, ptr %29
  %30 = getelementptr %struct.kmp_taskred_input_t, ptr %.rd_input.gep., i32 0, i32 3
  store ptr @.red_init., ptr %30
  %31 = getelementptr %struct.kmp_taskred_input_t, ptr %.rd_input.gep., i32 0, i32 4
  store ptr null, ptr %31
  %32 = getelementptr %struct.kmp_taskred_input_t, ptr %.rd_input.gep., i32 0, i32 5
  store ptr @.red_comb., ptr %32
  %33 = getelementptr %struct.kmp_taskred_input_t, ptr %.rd_input.gep., i32 0, i32 6
  store i32 1, ptr %33
  %34 = load ptr, ptr %.global_tid..addr
  %35 = load i32, ptr %34
  %36 = call ptr @__kmpc_taskred_modifier_init(ptr @1, i32 %35, i32 0, i32 1, ptr %.rd_input.)
  store ptr %36, ptr %.task_red.
  call void @work()
  %37 = load ptr, ptr %.global_tid..addr
  %38 = load i32, ptr %37
  call void @__kmpc_task_reduction_modifier_fini(ptr @1, i32 %38, i32 0)
  %39 = getelementptr [2 x ptr], ptr %.omp.reduction.red_list, i64 0, i64 0
  store ptr %vla, ptr %39
  %40 = getelementptr [2 x ptr], ptr %.omp.reduction.red_list, i64 0, i64 1
  %41 = inttoptr i64 %8 to ptr
  store ptr %41, ptr %40
  %42 = load ptr, ptr %.global_tid..addr
  %43 = load i32, ptr %42
  %44 = call i32 @__kmpc_reduce_nowait(ptr @2, i32 %43, i32 1, i64 16, ptr %.omp.reduction.red_list, ptr @f.omp_outlined.omp.reduction.reduction_func, ptr @.gomp_critical_user_.reduction.var)
  switch i32 %44, label %.omp.reduction.default [
    i32 1, label %.omp.reduction.case1
    i32 2, label %.omp.reduction.case2
  ]

.omp.reduction.case1:
  %45 = getelementptr i32, ptr %arrayidx, i64 %8
  %omp.arraycpy.isempty = icmp eq ptr %arrayidx, %45
  br i1 %omp.arraycpy.isempty, label %omp.arraycpy.done8, label %omp.arraycpy.body

omp.arraycpy.body:
  %omp.arraycpy.srcElementPast = phi ptr [ %vla, %.omp.reduction.case1 ], [ %omp.arraycpy.src.element, %omp.arraycpy.body ]
  %omp.arraycpy.destElementPast5 = phi ptr [ %arrayidx, %.omp.reduction.case1 ], [ %omp.arraycpy.dest.element6, %omp.arraycpy.body ]
  %46 = load i32, ptr %omp.arraycpy.destElementPast5
  %47 = load i32, ptr %omp.arraycpy.srcElementPast
  %add = add nsw i32 %46, %47
  store i32 %add, ptr %omp.arraycpy.destElementPast5
  %omp.arraycpy.dest.element6 = getelementptr i32, ptr %omp.arraycpy.destElementPast5, i32 1
  %omp.arraycpy.src.element = getelementptr i32, ptr %omp.arraycpy.srcElementPast, i32 1
  %omp.arraycpy.done7 = icmp eq ptr %omp.arraycpy.dest.element6, %45
  br i1 %omp.arraycpy.done7, label %omp.arraycpy.done8, label %omp.arraycpy.body

omp.arraycpy.done8:
  call void @__kmpc_end_reduce_nowait(ptr @2, i32 %43, ptr @.gomp_critical_user_.reduction.var)
  br label %.omp.reduction.default

.omp.reduction.case2:
  %48 = getelementptr i32, ptr %arrayidx, i64 %8
  %omp.arraycpy.isempty9 = icmp eq ptr %arrayidx, %48
  br i1 %omp.arraycpy.isempty9, label %omp.arraycpy.done16, label %omp.arraycpy.body10

omp.arraycpy.body10:
  %omp.arraycpy.srcElementPast11 = phi ptr [ %vla, %.omp.reduction.case2 ], [ %omp.arraycpy.src.element14, %omp.arraycpy.body10 ]
  %omp.arraycpy.destElementPast12 = phi ptr [ %arrayidx, %.omp.reduction.case2 ], [ %omp.arraycpy.dest.element13, %omp.arraycpy.body10 ]
  %49 = load i32, ptr %omp.arraycpy.srcElementPast11
  %50 = atomicrmw add ptr %omp.arraycpy.destElementPast12, i32 %49 monotonic
  %omp.arraycpy.dest.element13 = getelementptr i32, ptr %omp.arraycpy.destElementPast12, i32 1
  %omp.arraycpy.src.element14 = getelementptr i32, ptr %omp.arraycpy.srcElementPast11, i32 1
  %omp.arraycpy.done15 = icmp eq ptr %omp.arraycpy.dest.element13, %48
  br i1 %omp.arraycpy.done15, label %omp.arraycpy.done16, label %omp.arraycpy.body10

omp.arraycpy.done16:
  br label %.omp.reduction.default

.omp.reduction.default:
  %51 = load ptr, ptr %saved_stack
  call void @llvm.stackrestore.p0(ptr %51)
  ret void
}

declare ptr @llvm.stacksave.p0()

define internal void @.red_init.(ptr noalias %0, ptr noalias %1) {
entry:
  %.addr = alloca ptr
  %.addr1 = alloca ptr
  store ptr %0, ptr %.addr
  store ptr %1, ptr %.addr1
  %2 = load ptr, ptr %.addr
  %3 = call align 8 ptr @llvm.threadlocal.address.p0(ptr align 8 @reduction_size.a_26.artificial.)
  %4 = load i64, ptr %3
  %5 = getelementptr i32, ptr %2, i64 %4
  %omp.arrayinit.isempty = icmp eq ptr %2, %5
  br i1 %omp.arrayinit.isempty, label %omp.arrayinit.done, label %omp.arrayinit.body

omp.arrayinit.body:
  %omp.arraycpy.destElementPast = phi ptr [ %2, %entry ], [ %omp.arraycpy.dest.element, %omp.arrayinit.body ]
  store i32 0, ptr %omp.arraycpy.destElementPast
  %omp.arraycpy.dest.element = getelementptr i32, ptr %omp.arraycpy.destElementPast, i32 1
  %omp.arraycpy.done = icmp eq ptr %omp.arraycpy.dest.element, %5
  br i1 %omp.arraycpy.done, label %omp.arrayinit.done, label %omp.arrayinit.body

omp.arrayinit.done:
  ret void
}

declare ptr @llvm.threadlocal.address.p0(ptr nonnull)

define internal void @.red_comb.(ptr %0, ptr %1) {
entry:
  %.addr = alloca ptr
  %.addr1 = alloca ptr
  store ptr %0, ptr %.addr
  store ptr %1, ptr %.addr1
  %2 = call align 8 ptr @llvm.threadlocal.address.p0(ptr align 8 @reduction_size.a_26.artificial.)
  %3 = load i64, ptr %2
  %4 = load ptr, ptr %.addr
  %5 = load ptr, ptr %.addr1
  %6 = getelementptr i32, ptr %4, i64 %3
  %omp.arraycpy.isempty = icmp eq ptr %4, %6
  br i1 %omp.arraycpy.isempty, label %omp.arraycpy.done2, label %omp.arraycpy.body

omp.arraycpy.body:
  %omp.arraycpy.srcElementPast = phi ptr [ %5, %entry ], [ %omp.arraycpy.src.element, %omp.arraycpy.body ]
  %omp.arraycpy.destElementPast = phi ptr [ %4, %entry ], [ %omp.arraycpy.dest.element, %omp.arraycpy.body ]
  %7 = load i32, ptr %omp.arraycpy.destElementPast
  %8 = load i32, ptr %omp.arraycpy.srcElementPast
  %add = add nsw i32 %7, %8
  store i32 %add, ptr %omp.arraycpy.destElementPast
  %omp.arraycpy.dest.element = getelementptr i32, ptr %omp.arraycpy.destElementPast, i32 1
  %omp.arraycpy.src.element = getelementptr i32, ptr %omp.arraycpy.srcElementPast, i32 1
  %omp.arraycpy.done = icmp eq ptr %omp.arraycpy.dest.element, %6
  br i1 %omp.arraycpy.done, label %omp.arraycpy.done2, label %omp.arraycpy.body

omp.arraycpy.done2:
  ret void
}

declare ptr @__kmpc_taskred_modifier_init(ptr, i32, i32, i32, ptr)

declare void @work()

declare void @__kmpc_task_reduction_modifier_fini(ptr, i32, i32)

define internal void @f.omp_outlined.omp.reduction.reduction_func(ptr %0, ptr %1) {
entry:
  %.addr = alloca ptr
  %.addr1 = alloca ptr
  store ptr %0, ptr %.addr
  store ptr %1, ptr %.addr1
  %2 = load ptr, ptr %.addr
  %3 = load ptr, ptr %.addr1
  %4 = getelementptr [2 x ptr], ptr %3, i64 0, i64 0
  %5 = load ptr, ptr %4
  %6 = getelementptr [2 x ptr], ptr %2, i64 0, i64 0
  %7 = load ptr, ptr %6
  %8 = getelementptr [2 x ptr], ptr %2, i64 0, i64 1
  %9 = load ptr, ptr %8
  %10 = ptrtoint ptr %9 to i64
  %11 = getelementptr i32, ptr %7, i64 %10
  %omp.arraycpy.isempty = icmp eq ptr %7, %11
  br i1 %omp.arraycpy.isempty, label %omp.arraycpy.done2, label %omp.arraycpy.body

omp.arraycpy.body:
  %omp.arraycpy.srcElementPast = phi ptr [ %5, %entry ], [ %omp.arraycpy.src.element, %omp.arraycpy.body ]
  %omp.arraycpy.destElementPast = phi ptr [ %7, %entry ], [ %omp.arraycpy.dest.element, %omp.arraycpy.body ]
  %12 = load i32, ptr %omp.arraycpy.destElementPast
  %13 = load i32, ptr %omp.arraycpy.srcElementPast
  %add = add nsw i32 %12, %13
  store i32 %add, ptr %omp.arraycpy.destElementPast
  %omp.arraycpy.dest.element = getelementptr i32, ptr %omp.arraycpy.destElementPast, i32 1
  %omp.arraycpy.src.element = getelementptr i32, ptr %omp.arraycpy.srcElementPast, i32 1
  %omp.arraycpy.done = icmp eq ptr %omp.arraycpy.dest.element, %11
  br i1 %omp.arraycpy.done, label %omp.arraycpy.done2, label %omp.arraycpy.body

omp.arraycpy.done2:
  ret void
}

declare i32 @__kmpc_reduce_nowait(ptr, i32, i32, i64, ptr, ptr, ptr)

declare void @__kmpc_end_reduce_nowait(ptr, i32, ptr)

declare void @llvm.stackrestore.p0(ptr)

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)


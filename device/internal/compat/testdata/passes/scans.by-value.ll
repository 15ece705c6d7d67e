; target: x86_64
; An operator= that takes a value is repeated with its temporary.

%struct.V = type { i8 }
%struct.ident_t = type { i32, i32, i32, i32, ptr }

@v = external global %struct.V
@0 = private unnamed_addr constant [23 x i8] c";unknown;unknown;0;0;;\00"
@1 = private unnamed_addr constant %struct.ident_t { i32 0, i32 514, i32 0, i32 22, ptr @0 }
@2 = private unnamed_addr constant %struct.ident_t { i32 0, i32 2, i32 0, i32 22, ptr @0 }
@3 = private unnamed_addr constant %struct.ident_t { i32 0, i32 66, i32 0, i32 22, ptr @0 }

define void @_Z1fv() {
entry:
  %tmp = alloca i32
  %saved_stack = alloca ptr
  %tmp1 = alloca i32
  %.omp.iv = alloca i32
  %tmp2 = alloca i32
  %.omp.lb = alloca i32
  %.omp.ub = alloca i32
  %.omp.stride = alloca i32
  %.omp.is_last = alloca i32
  %i = alloca i32
  %v = alloca %struct.V
  %agg.tmp = alloca %struct.V
  %.omp.iv7 = alloca i32
  %tmp8 = alloca i32
  %.omp.lb9 = alloca i32
  %.omp.ub10 = alloca i32
  %.omp.stride11 = alloca i32
  %.omp.is_last12 = alloca i32
  %i13 = alloca i32
  %v24 = alloca %struct.V
  %agg.tmp29 = alloca %struct.V
  %tmp36 = alloca i32
  %agg.tmp38 = alloca %struct.V
  %0 = call i32 @__kmpc_global_thread_num(ptr @2)
  %1 = call ptr @llvm.stacksave.p0()
  store ptr %1, ptr %saved_stack
  %vla = alloca %struct.V, i64 8
  %arrayctor.end = getelementptr %struct.V, ptr %vla, i64 8
  br label %arrayctor.loop

arrayctor.loop:
  %arrayctor.cur = phi ptr [ %vla, %entry ], [ %arrayctor.next, %arrayctor.loop ]
  call void @_ZN1VC1Ev(ptr align 1 dereferenceable(1) %arrayctor.cur)
  %arrayctor.next = getelementptr %struct.V, ptr %arrayctor.cur, i64 1
  %arrayctor.done = icmp eq ptr %arrayctor.next, %arrayctor.end
  br i1 %arrayctor.done, label %arrayctor.cont, label %arrayctor.loop

arrayctor.cont:
  store i32 0, ptr %.omp.lb
  store i32 7, ptr %.omp.ub
  store i32 1, ptr %.omp.stride
  store i32 0, ptr %.omp.is_last
  call void @__kmpc_for_static_init_4(ptr @1, i32 %0, i32 34, ptr %.omp.is_last, ptr %.omp.lb, ptr %.omp.ub, ptr %.omp.stride, i32 1, i32 1)
  %2 = load i32, ptr %.omp.ub
  %cmp = icmp sgt i32 %2, 7
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:
  br label %cond.end

cond.false:
  %3 = load i32, ptr %.omp.ub
  br label %cond.end

cond.end:
  %cond = phi i32 [ 7, %cond.true ], [ %3, %cond.false ]
  store i32 %cond, ptr %.omp.ub
  %4 = load i32, ptr %.omp.lb
  store i32 %4, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.cond:
  %5 = load i32, ptr %.omp.iv
  %6 = load i32, ptr %.omp.ub
  %cmp3 = icmp sle i32 %5, %6
  br i1 %cmp3, label %omp.inner.for.body, label %omp.inner.for.end

omp.inner.for.body:
  %7 = load i32, ptr %.omp.iv
  %mul = mul nsw i32 %7, 1
  %add = add nsw i32 0, %mul
  store i32 %add, ptr %i
  call void @_ZN1VC1Ev(ptr align 1 dereferenceable(1) %v)
  br label %omp.inscan.dispatch

omp.before.scan.bb:
  %8 = load i32, ptr %.omp.iv
  %9 = zext i32 %8 to i64
  %arrayidx = getelementptr %struct.V, ptr %vla, i64 %9
  call void @_ZN1VC1ERKS_(ptr align 1 dereferenceable(1) %agg.tmp, ptr align 1 dereferenceable(1) @v)
  call void @_ZN1VaSES_(ptr align 1 dereferenceable(1) %arrayidx, ptr dead_on_return %agg.tmp)
  br label %omp.body.continue

omp.exit.inscan.bb:
  br label %omp.body.continue

omp.inscan.dispatch:
  br label %omp.before.scan.bb

omp.after.scan.bb:                                ; No predecessors!
  br label %omp.exit.inscan.bb

omp.body.continue:
  br label %omp.inner.for.inc

omp.inner.for.inc:
  %10 = load i32, ptr %.omp.iv
  %add4 = add nsw i32 %10, 1
  store i32 %add4, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.end:
  br label %omp.loop.exit

omp.loop.exit:
  call void @__kmpc_for_static_fini(ptr @1, i32 %0)
  call void @__kmpc_barrier(ptr @3, i32 %0)
  %11 = call double @llvm.log2.f64(double 8.000000e+00)
  %12 = call double @llvm.ceil.f64(double %11)
  %13 = fptoui double %12 to i32
  br label %omp.outer.log.scan.body

omp.outer.log.scan.body:
  %14 = phi i32 [ 0, %omp.loop.exit ], [ %21, %omp.inner.log.scan.exit ]
  %15 = phi i64 [ 1, %omp.loop.exit ], [ %22, %omp.inner.log.scan.exit ]
  %16 = icmp uge i64 7, %15
  br i1 %16, label %omp.inner.log.scan.body, label %omp.inner.log.scan.exit

omp.inner.log.scan.body:
  %17 = phi i64 [ 7, %omp.outer.log.scan.body ], [ %19, %omp.inner.log.scan.body ]
  %arrayidx5 = getelementptr %struct.V, ptr %vla, i64 %17
  %18 = sub i64 %17, %15
  %arrayidx6 = getelementptr %struct.V, ptr %vla, i64 %18
  call void @.omp_combiner.(ptr %arrayidx5, ptr %arrayidx6)
  %19 = sub i64 %17, 1
  %20 = icmp uge i64 %19, %15
  br i1 %20, label %omp.inner.log.scan.body, label %omp.inner.log.scan.exit

omp.inner.log.scan.exit:
  %21 = add i32 %14, 1
  %22 = shl i64 %15, 1
  %23 = icmp ne i32 %21, %13
  br i1 %23, label %omp.outer.log.scan.body, label %omp.outer.log.scan.exit

omp.outer.log.scan.exit:
  store i32 0, ptr %.omp.lb9
  store i32 7, ptr %.omp.ub10
  store i32 1, ptr %.omp.stride11
  store i32 0, ptr %.omp.is_last12
  call void @__kmpc_for_static_init_4(ptr @1, i32 %0, i32 34, ptr %.omp.is_last12, ptr %.omp.lb9, ptr %.omp.ub10, ptr %.omp.stride11, i32 1, i32 1)
  %24 = load i32, ptr %.omp.ub10
  %cmp14 = icmp sgt i32 %24, 7
  br i1 %cmp14, label %cond.true15, label %cond.false16

cond.true15:
  br label %cond.end17

cond.false16:
  %25 = load i32, ptr %.omp.ub10
  br label %cond.end17

cond.end17:
  %cond18 = phi i32 [ 7, %cond.true15 ], [ %25, %cond.false16 ]
  store i32 %cond18, ptr %.omp.ub10
  %26 = load i32, ptr %.omp.lb9
  store i32 %26, ptr %.omp.iv7
  br label %omp.inner.for.cond19

omp.inner.for.cond19:
  %27 = load i32, ptr %.omp.iv7
  %28 = load i32, ptr %.omp.ub10
  %cmp20 = icmp sle i32 %27, %28
  br i1 %cmp20, label %omp.inner.for.body21, label %omp.inner.for.end34

omp.inner.for.body21:
  %29 = load i32, ptr %.omp.iv7
  %mul22 = mul nsw i32 %29, 1
  %add23 = add nsw i32 0, %mul22
  store i32 %add23, ptr %i13
  call void @_ZN1VC1Ev(ptr align 1 dereferenceable(1) %v24)
  br label %omp.inscan.dispatch27

omp.before.scan.bb25:                             ; No predecessors!
  br label %omp.body.continue31

omp.exit.inscan.bb26:
  br label %omp.body.continue31

omp.inscan.dispatch27:
  %30 = load i32, ptr %.omp.iv7
  %31 = zext i32 %30 to i64
  %arrayidx28 = getelementptr %struct.V, ptr %vla, i64 %31
  call void @_ZN1VC1ERKS_(ptr align 1 dereferenceable(1) %agg.tmp29, ptr align 1 dereferenceable(1) %arrayidx28)
  call void @_ZN1VaSES_(ptr align 1 dereferenceable(1) @v, ptr dead_on_return %agg.tmp29)
  br label %omp.after.scan.bb30

omp.after.scan.bb30:
  br label %omp.exit.inscan.bb26

omp.body.continue31:
  br label %omp.inner.for.inc32

omp.inner.for.inc32:
  %32 = load i32, ptr %.omp.iv7
  %add33 = add nsw i32 %32, 1
  store i32 %add33, ptr %.omp.iv7
  br label %omp.inner.for.cond19

omp.inner.for.end34:
  br label %omp.loop.exit35

omp.loop.exit35:
  call void @__kmpc_for_static_fini(ptr @1, i32 %0)
  %arrayidx37 = getelementptr %struct.V, ptr %vla, i64 7
  call void @_ZN1VC1ERKS_(ptr align 1 dereferenceable(1) %agg.tmp38, ptr align 1 dereferenceable(1) %arrayidx37)
  call void @_ZN1VaSES_(ptr align 1 dereferenceable(1) @v, ptr dead_on_return %agg.tmp38)
  %33 = load ptr, ptr %saved_stack
  call void @llvm.stackrestore.p0(ptr %33)
  call void @__kmpc_barrier(ptr @3, i32 %0)
  ret void
}

declare ptr @llvm.stacksave.p0()

declare void @_ZN1VC1Ev(ptr align 1 dereferenceable(1)) unnamed_addr

declare i32 @__kmpc_global_thread_num(ptr)

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

declare void @_ZN1VC1ERKS_(ptr align 1 dereferenceable(1), ptr align 1 dereferenceable(1)) unnamed_addr

declare void @_ZN1VaSES_(ptr align 1 dereferenceable(1), ptr dead_on_return noundef)

declare void @__kmpc_for_static_fini(ptr, i32)

declare void @__kmpc_barrier(ptr, i32)

declare double @llvm.log2.f64(double)

declare double @llvm.ceil.f64(double)

define internal void @.omp_combiner.(ptr noalias %0, ptr noalias %1) {
entry:
  %.addr = alloca ptr
  %.addr1 = alloca ptr
  store ptr %0, ptr %.addr
  store ptr %1, ptr %.addr1
  %2 = load ptr, ptr %.addr1
  %3 = load ptr, ptr %.addr
  call void @_Z3addR1VS0_(ptr align 1 dereferenceable(1) %3, ptr align 1 dereferenceable(1) %2)
  ret void
}

declare void @_Z3addR1VS0_(ptr align 1 dereferenceable(1), ptr align 1 dereferenceable(1))

declare void @llvm.stackrestore.p0(ptr)


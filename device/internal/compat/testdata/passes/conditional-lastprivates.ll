; target: x86_64
; Each thread keeps its latest value, and the team agrees on one.

%struct.ident_t = type { i32, i32, i32, i32, ptr }
%struct.lasprivate.conditional = type { i32, i8 }

@last = global i32 0
@0 = private unnamed_addr constant [23 x i8] c";unknown;unknown;0;0;;\00"
@1 = private unnamed_addr constant %struct.ident_t { i32 0, i32 514, i32 0, i32 22, ptr @0 }
@2 = private unnamed_addr constant %struct.ident_t { i32 0, i32 2, i32 0, i32 22, ptr @0 }
@.pl_cond.last_29.iv = common global i32 0
@pl_cond.last_29 = common global i32 0
@.gomp_critical_user_pl_cond.last_29.var = common global [8 x i32] zeroinitializer
@3 = private unnamed_addr constant %struct.ident_t { i32 0, i32 66, i32 0, i32 22, ptr @0 }

define void @f() {
entry:
  %.omp.iv = alloca i32
  %tmp = alloca i32
  %.omp.lb = alloca i32
  %.omp.ub = alloca i32
  %.omp.stride = alloca i32
  %.omp.is_last = alloca i32
  %last = alloca %struct.lasprivate.conditional
  %i = alloca i32
  %0 = call i32 @__kmpc_global_thread_num(ptr @2)
  store i32 0, ptr %.omp.lb
  store i32 7, ptr %.omp.ub
  store i32 1, ptr %.omp.stride
  store i32 0, ptr %.omp.is_last
  %1 = getelementptr %struct.lasprivate.conditional, ptr %last, i32 0, i32 1
  store i8 0, ptr %1
  %2 = getelementptr %struct.lasprivate.conditional, ptr %last, i32 0, i32 0
  call void @__kmpc_for_static_init_4(ptr @1, i32 %0, i32 34, ptr %.omp.is_last, ptr %.omp.lb, ptr %.omp.ub, ptr %.omp.stride, i32 1, i32 1)
  %3 = load i32, ptr %.omp.ub
  %cmp = icmp sgt i32 %3, 7
  br i1 %cmp, label %cond.true, label %cond.false

cond.true:
  br label %cond.end

cond.false:
  %4 = load i32, ptr %.omp.ub
  br label %cond.end

cond.end:
  %cond = phi i32 [ 7, %cond.true ], [ %4, %cond.false ]
  store i32 %cond, ptr %.omp.ub
  %5 = load i32, ptr %.omp.lb
  store i32 %5, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.cond:
  %6 = load i32, ptr %.omp.iv
  %7 = load i32, ptr %.omp.ub
  %cmp1 = icmp sle i32 %6, %7
  br i1 %cmp1, label %omp.inner.for.body, label %omp.inner.for.end

omp.inner.for.body:
  %8 = load i32, ptr %.omp.iv
  %mul = mul nsw i32 %8, 1
  %add = add nsw i32 0, %mul
  store i32 %add, ptr %i
  %9 = load i32, ptr %i
  %cmp2 = icmp eq i32 %9, 3
  br i1 %cmp2, label %if.then, label %if.end

if.then:
  %10 = load i32, ptr %i
  store i32 %10, ptr @last
  %11 = load i32, ptr %.omp.iv
  call void @__kmpc_critical(ptr @2, i32 %0, ptr @.gomp_critical_user_pl_cond.last_29.var)
  %12 = load i32, ptr @.pl_cond.last_29.iv
  %13 = icmp sle i32 %12, %11
  br i1 %13, label %lp_cond_then, label %lp_cond_exit

lp_cond_then:
  store i32 %11, ptr @.pl_cond.last_29.iv
  %14 = load i32, ptr @last
  store i32 %14, ptr @pl_cond.last_29
  br label %lp_cond_exit

lp_cond_exit:
  call void @__kmpc_end_critical(ptr @2, i32 %0, ptr @.gomp_critical_user_pl_cond.last_29.var)
  br label %if.end

if.end:
  br label %omp.body.continue

omp.body.continue:
  br label %omp.inner.for.inc

omp.inner.for.inc:
  %15 = load i32, ptr %.omp.iv
  %add3 = add nsw i32 %15, 1
  store i32 %add3, ptr %.omp.iv
  br label %omp.inner.for.cond

omp.inner.for.end:
  br label %omp.loop.exit

omp.loop.exit:
  call void @__kmpc_for_static_fini(ptr @1, i32 %0)
  %16 = load i32, ptr %.omp.is_last
  %17 = icmp ne i32 %16, 0
  call void @__kmpc_barrier(ptr @3, i32 %0)
  br i1 %17, label %.omp.lastprivate.then, label %.omp.lastprivate.done

.omp.lastprivate.then:
  %18 = load i32, ptr @pl_cond.last_29
  store i32 %18, ptr %2
  %19 = load i32, ptr %2
  store i32 %19, ptr @last
  br label %.omp.lastprivate.done

.omp.lastprivate.done:
  call void @__kmpc_barrier(ptr @3, i32 %0)
  ret void
}

declare i32 @__kmpc_global_thread_num(ptr)

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

declare void @__kmpc_critical(ptr, i32, ptr)

declare void @__kmpc_end_critical(ptr, i32, ptr)

declare void @__kmpc_for_static_fini(ptr, i32)

declare void @__kmpc_barrier(ptr, i32)


; target: sm_90
%Self = type { i32, ptr }
%Plain = type { i64, i64 }

define void @_ZN4SelfC1Ev(ptr %this) {
  %p = getelementptr %Self, ptr %this, i32 0, i32 1
  store ptr %this, ptr %p
  ret void
}

define void @take(ptr byval(%Self) align 8 %s, ptr byval(%Plain) align 8 %plain) {
  ret void
}

define void @_Z1fv(ptr %plain) {
  %temporary = alloca %Self
  call void @_ZN4SelfC1Ev(ptr %temporary)
  call void @take(ptr byval(%Self) align 8 %temporary, ptr byval(%Plain) align 8 %plain)
  ret void
}

; Nothing shows this argument to be a temporary, so it is still copied.
define void @from_c(ptr %variable, ptr %plain) {
  call void @take(ptr byval(%Self) align 8 %variable, ptr byval(%Plain) align 8 %plain)
  ret void
}

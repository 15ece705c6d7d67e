; target: x86_64
; from(p[0 : n : s]), amended.
%struct.descriptor_dim = type { i64, i64, i64 }

@name = private constant [50 x i8] c";__offcc_section_705b303a6e3a735d_1[0:];f.c;3;1;;\00"

declare i64 @offcc.dimension(i64, i64, i64)

define i64 @update(i64 %n, i64 %bytes) {
  %dims = alloca [2 x %struct.descriptor_dim]
  %for_size = call i64 @offcc.dimension(i64 %n, i64 %bytes, i64 4)
  %length = call i64 @offcc.dimension(i64 %n, i64 %bytes, i64 4)
  %count = getelementptr i8, ptr %dims, i64 8
  store i64 %length, ptr %count
  %stride = getelementptr i8, ptr %dims, i64 16
  store i64 8, ptr %stride
  %element = getelementptr i8, ptr %dims, i64 40
  store i64 0, ptr %element
  ret i64 %for_size
}

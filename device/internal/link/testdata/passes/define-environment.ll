@__offcc_device_env = external addrspace(1) global { i32, ptr }

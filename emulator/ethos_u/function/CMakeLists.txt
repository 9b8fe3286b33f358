npuemu_library(ethos_u_function
  SOURCES
    activation.cpp constants.cpp datapath.cpp executor.cpp feature_maps.cpp region_access.cpp rules.cpp
    short_paths.cpp transfer.cpp weight_order.cpp weight_streams.cpp
  PUBLIC npuemu_ethos_u_decode npuemu_kernels)

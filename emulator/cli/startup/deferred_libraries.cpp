// Three libraries that few runs use bring a dozen others with them, and loading those took longer than a small network
// does. The functions here take the place of theirs, so the linker leaves them out, and load each when it is first
// called.
//
// A call of a function that is missing here does no harm, but its library is then loaded at the start again.

#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <sndfile.h>
#include <zip.h>

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <tuple>

#include "support/error.h"

namespace npuemu::cli {
namespace {

void* load_function(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_LAZY);
  void* const function = handle ? dlsym(handle, name) : nullptr;
  if (!function) fail(Status::bad_input, "this needs the library {}, which cannot be loaded: {}", library, dlerror());
  return function;
}

}  // namespace

template <typename Result, typename... Parameters>
std::tuple<Result, Parameters...> types_of(Result (*)(Parameters...));

}  // namespace npuemu::cli

#define NPUEMU_TYPE(function, index) std::tuple_element_t<(index), decltype(npuemu::cli::types_of(function))>
#define NPUEMU_PARAMETER(unused, index, function) NPUEMU_TYPE(function, (index) + 1) argument##index

#define NPUEMU_DEFER(library, function, parameters)                                                     \
  NPUEMU_TYPE(function, 0) function(BOOST_PP_ENUM(parameters, NPUEMU_PARAMETER, function)) {            \
    static void* const loaded = npuemu::cli::load_function(library, #function);                         \
    return reinterpret_cast<decltype(&(function))>(loaded)(BOOST_PP_ENUM_PARAMS(parameters, argument)); \
  }

extern "C" {

NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_discard, 1)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_error_fini, 1)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_error_init, 1)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_error_strerror, 1)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_fclose, 1)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_file_strerror, 1)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_fopen, 3)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_fread, 3)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_get_name, 3)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_get_num_entries, 2)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_name_locate, 3)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_open_from_source, 3)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_source_buffer_create, 4)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_source_file_create, 4)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_source_free, 1)
NPUEMU_DEFER(NPUEMU_ZIP_SONAME, zip_strerror, 1)

NPUEMU_DEFER(NPUEMU_SNDFILE_SONAME, sf_close, 1)
NPUEMU_DEFER(NPUEMU_SNDFILE_SONAME, sf_open, 3)
NPUEMU_DEFER(NPUEMU_SNDFILE_SONAME, sf_readf_double, 3)
NPUEMU_DEFER(NPUEMU_SNDFILE_SONAME, sf_readf_float, 3)
NPUEMU_DEFER(NPUEMU_SNDFILE_SONAME, sf_seek, 3)
NPUEMU_DEFER(NPUEMU_SNDFILE_SONAME, sf_strerror, 1)

NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_attr_integrate, 3)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_begin_elf, 3)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_cfi_addrframe, 3)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_child, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_cu_die, 8)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_dieoffset, 1)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_end, 1)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_entrypc, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_filesrc, 4)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_formstring, 1)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_formudata, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_frame_cfa, 3)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_frame_register, 5)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_get_units, 7)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_getcfi, 1)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_getsrcfiles, 3)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_getsrclines, 3)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_hasattr, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_lineaddr, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_linebeginstatement, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_lineendsequence, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_lineno, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_linesrc, 3)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_next_cfi, 6)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_onesrcline, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_ranges, 5)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_siblingof, 2)
NPUEMU_DEFER(NPUEMU_DW_SONAME, dwarf_tag, 1)
}

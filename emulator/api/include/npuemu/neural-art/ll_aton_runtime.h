/* The calls with which an application runs a relocatable binary on ST's Neural-ART, served by an emulated STM32N6.
 * The manual is docs/drop-in.md. Failures are logged to standard error.
 */
#ifndef NPUEMU_LL_ATON_RUNTIME_H
#define NPUEMU_LL_ATON_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Tensors */

typedef enum {
  DataType_UNDEFINED = 0,
  DataType_FLOAT = 1,
  DataType_UINT8 = 6,
  DataType_INT8 = 7,
  DataType_UINT16 = 8,
  DataType_INT16 = 9,
  DataType_INT32 = 10,
  DataType_INT64 = 11,
  DataType_BOOL = 13,
  DataType_FLOAT16 = 14,
  DataType_DOUBLE = 15,
  DataType_UINT32 = 16,
  DataType_UINT64 = 17,
  DataType_FXP = 100 /**< Never given: fixed point comes as integers with a scale. */
} Buffer_DataType_TypeDef;

/** A table of these ends with one whose name is null. */
typedef struct {
  const char* name;
  unsigned char* data;
  uint32_t bytes;
  Buffer_DataType_TypeDef type;
  uint8_t nbits;
  uint8_t is_param; /**< Always 0: the tables leave the weights out. */
  uint16_t mem_ndims;
  const uint32_t* mem_shape;
  uint8_t per_channel;
  const float* scale; /**< Never null, like the next: a tensor that is not quantised has zeros. */
  const int16_t* offset;
} LL_Buffer_InfoTypeDef;

static inline unsigned char* LL_Buffer_addr_start(const LL_Buffer_InfoTypeDef* buffer) { return buffer->data; }
static inline unsigned char* LL_Buffer_addr_end(const LL_Buffer_InfoTypeDef* buffer) {
  return buffer->data + buffer->bytes;
}
static inline uint32_t LL_Buffer_len(const LL_Buffer_InfoTypeDef* buffer) { return buffer->bytes; }
static inline uint32_t LL_Buffer_bits(const LL_Buffer_InfoTypeDef* buffer) { return buffer->nbits; }

/* Installing a binary */

typedef struct {
  const char* network_name;
} NN_Interface_TypeDef;

/** The library knows an instance by its address. */
typedef struct {
  const NN_Interface_TypeDef* network;
} NN_Instance_TypeDef;

#define AI_RELOC_RT_ERR_NONE 0
#define AI_RELOC_RT_ERR_INVALID_BIN (-1)
#define AI_RELOC_RT_ERR_MEMORY (-2)
#define AI_RELOC_RT_ERR_NOT_SUPPORTED (-3)
#define AI_RELOC_RT_ERR_ARG (-4)

#define AI_RELOC_RT_LOAD_MODE_XIP 1
#define AI_RELOC_RT_LOAD_MODE_COPY 2
#define AI_RELOC_RT_LOAD_MODE_CLEAR 4

typedef struct {
  const char* c_name;
  uint32_t variant;
  uint32_t code_sz;
  uint32_t params_off; /**< 0 if the weights are a file of their own. */
  uint32_t params_sz;
  uint32_t acts_sz;
  uint32_t ext_ram_sz;
  uint32_t rt_ram_xip;
  uint32_t rt_ram_copy;
  const char* rt_version_desc;
  uint32_t rt_version;
  uint32_t rt_version_extra;
} ll_aton_reloc_info;

/** Both RAMs are checked and then left alone: the code runs in the emulated chip's memory. */
typedef struct {
  uintptr_t exec_ram_addr;
  uint32_t exec_ram_size;
  uintptr_t ext_ram_addr;
  size_t ext_ram_size;
  uintptr_t ext_param_addr; /**< The weights, if they are a file of their own. */
  uint32_t mode;
} ll_aton_reloc_config;

/** These take no size, so `file` must point at as many bytes as its header claims. */
int ll_aton_reloc_get_info(uintptr_t file, ll_aton_reloc_info* info);
int ll_aton_reloc_install(uintptr_t file, const ll_aton_reloc_config* config, NN_Instance_TypeDef* instance);

/** Frees the emulated chip. A board has no such call; installing at the same instance frees it too. */
void npuemu_ll_aton_uninstall(NN_Instance_TypeDef* instance);

/** One entry, or with -1 the whole table. Null past the last. */
const LL_Buffer_InfoTypeDef* ll_aton_reloc_get_input_buffers_info(const NN_Instance_TypeDef* instance, int32_t number);
const LL_Buffer_InfoTypeDef* ll_aton_reloc_get_output_buffers_info(const NN_Instance_TypeDef* instance, int32_t number);

typedef enum {
  LL_ATON_User_IO_NOERROR,
  LL_ATON_User_IO_WRONG_ALIGN,
  LL_ATON_User_IO_WRONG_SIZE,
  LL_ATON_User_IO_WRONG_INDEX
} LL_ATON_User_IO_Result_t;

/** Uses the application's buffer from now on. */
LL_ATON_User_IO_Result_t ll_aton_reloc_set_input(const NN_Instance_TypeDef* instance, uint32_t number, void* data,
                                                 uint32_t bytes);
LL_ATON_User_IO_Result_t ll_aton_reloc_set_output(const NN_Instance_TypeDef* instance, uint32_t number, void* data,
                                                  uint32_t bytes);
void* ll_aton_reloc_get_input(const NN_Instance_TypeDef* instance, uint32_t number);
void* ll_aton_reloc_get_output(const NN_Instance_TypeDef* instance, uint32_t number);

/* Running */

typedef enum { LL_ATON_RT_NO_WFE, LL_ATON_RT_WFE, LL_ATON_RT_DONE } LL_ATON_RT_RetValues_t;

/** Each makes the next call of LL_ATON_RT_RunEpochBlock start an inference. */
void LL_ATON_RT_Init_Network(NN_Instance_TypeDef* instance);
void LL_ATON_RT_Reset_Network(NN_Instance_TypeDef* instance);
void LL_ATON_RT_DeInit_Network(NN_Instance_TypeDef* instance);

/** WFE when the NPU has started a block, NO_WFE when a block has ended, and DONE after the last or after a fault. */
LL_ATON_RT_RetValues_t LL_ATON_RT_RunEpochBlock(NN_Instance_TypeDef* instance);

/* Each network has a chip of its own, which is always ready and never keeps the CPU waiting. */
static inline void LL_ATON_RT_RuntimeInit(void) {}
static inline void LL_ATON_RT_RuntimeDeInit(void) {}
static inline void npu_cache_enable(void) {}
#define LL_ATON_OSAL_WFE() ((void)0)
#define LL_ATON_OSAL_ENTER_CS() ((void)0)
#define LL_ATON_OSAL_EXIT_CS() ((void)0)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

/* The enclave's counterpart on OP-TEE. */
#include <tee_internal_api.h>

#include "../work.h"

TEE_Result TA_CreateEntryPoint(void)
{
    return TEE_SUCCESS;
}

void TA_DestroyEntryPoint(void)
{
}

TEE_Result TA_OpenSessionEntryPoint(uint32_t paramTypes, TEE_Param params[TEE_NUM_PARAMS],
                                    void **sessionContext)
{
    return TEE_SUCCESS;
}

void TA_CloseSessionEntryPoint(void *sessionContext)
{
}

TEE_Result TA_InvokeCommandEntryPoint(void *sessionContext, uint32_t commandID, uint32_t paramTypes,
                                      TEE_Param params[TEE_NUM_PARAMS])
{
    if (paramTypes == TEE_PARAM_TYPE_VALUE_INOUT)
        params->value.a++;
    else if (paramTypes == TEE_PARAM_TYPE_MEMREF_INOUT && params->memref.size == BUFFER_SIZE)
        count_at_both_ends(params->memref.buffer);
    else
        return TEE_ERROR_BAD_PARAMETERS;
    return TEE_SUCCESS;
}

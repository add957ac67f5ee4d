/* HDF5's native connector under another name, which counts the questions that an asynchronous one would wait for.
 * It says that it is asynchronous if QUEUES_WORK is set. */
#include <H5PLextern.h>
#include <H5VLconnector_passthru.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

static const H5VL_class_t* native;
static H5VL_class_t counting;
static int questions;

static herr_t attribute_get(void* object, H5VL_attr_get_args_t* arguments, hid_t list, void** request) {
    return questions++, native->attr_cls.get(object, arguments, list, request);
}

static herr_t dataset_get(void* object, H5VL_dataset_get_args_t* arguments, hid_t list, void** request) {
    return questions++, native->dataset_cls.get(object, arguments, list, request);
}

static herr_t dataset_optional(void* object, H5VL_optional_args_t* arguments, hid_t list, void** request) {
    return questions++, native->dataset_cls.optional(object, arguments, list, request);
}

static herr_t file_get(void* object, H5VL_file_get_args_t* arguments, hid_t list, void** request) {
    return questions++, native->file_cls.get(object, arguments, list, request);
}

static herr_t object_get(void* object, const H5VL_loc_params_t* where, H5VL_object_get_args_t* arguments, hid_t list,
                         void** request) {
    return questions++, native->object_cls.get(object, where, arguments, list, request);
}

static herr_t get_class(void* object, H5VL_get_conn_lvl_t level, const H5VL_class_t** answer) {
    *answer = level == H5VL_GET_CONN_LVL_CURR ? &counting : native;
    return 0;
}

static herr_t get_capabilities(const void* info, uint64_t* flags) {
    *flags = native->cap_flags | (getenv("QUEUES_WORK") != NULL ? H5VL_CAP_FLAG_ASYNC : 0);
    return 0;
}

static herr_t terminate(void) {
    printf("%d questions\n", questions);
    return 0;
}

H5PL_type_t H5PLget_plugin_type(void) { return H5PL_TYPE_VOL; }

const void* H5PLget_plugin_info(void) {
    void* no_object[32] = {0};
    H5VLintrospect_get_conn_cls(no_object, H5VL_NATIVE, H5VL_GET_CONN_LVL_CURR, &native);
    counting = *native;
    counting.name = "counting";
    counting.value = 499;
    counting.initialize = NULL;
    counting.terminate = terminate;
    counting.attr_cls.get = attribute_get;
    counting.dataset_cls.get = dataset_get;
    counting.dataset_cls.optional = dataset_optional;
    counting.file_cls.get = file_get;
    counting.object_cls.get = object_get;
    counting.introspect_cls.get_conn_cls = get_class;
    counting.introspect_cls.get_cap_flags = get_capabilities;
    return &counting;
}

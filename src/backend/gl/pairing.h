/* Whether a device can share with a context. A refusal is `not supported`, in a user's words. */
#ifndef GPU_GL_PAIRING_H
#define GPU_GL_PAIRING_H

#include "backend/gl/visit.h"

/* Asks for the identity of the card that draws, during a visit to the context. */
void gpu_gl_identify(gpu_gl *gl, const gpu_gl_visit *visit);

/* Fails if the processor draws. */
bool gpu_gl_has_card(const gpu_gl *gl, gpu_error *error);

/* Fails where the two are known to be different hardware. Some drivers crash when they are asked to
 * share with another's context, so this comes before any such question. */
bool gpu_gl_may_pair(const gpu_gl *gl, const gpu_device *device, gpu_error *error);

/* Whether the device, which may pair, is known to be of the vendor that draws. */
bool gpu_gl_same_vendor(const gpu_gl *gl, const gpu_device *device);

/* The backend's `gl_register`, for an open device that may pair. */
bool gpu_gl_register(gpu_gl_visit *visit, const gpu_device *device, gpu_gl_resource *resource,
                     gpu_error *error);

/* Asks the driver of such a device, with one of the context's buffers. */
bool gpu_gl_try_sharing(gpu_gl_visit *visit, const gpu_device *device, unsigned buffer,
                        gpu_error *error);

#endif

/* Preloaded into a process, this makes /dev/video77 a V4L2 webcam, so that OpenCV's own capture code runs.
 *
 * The file named by WEBCAM_STATE is the cable: without it the camera is unplugged, and while it is
 * not empty reads hang. Pictures are flat grey, a level brighter each time. There are two modes.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEVICE "/dev/video77"
#define REAL(function) ((int (*)())dlsym(RTLD_NEXT, #function))

enum { BUFFERS = 4, BUFFER_BYTES = 1 << 20, FPS = 50 };

static struct {
    int fd;
    unsigned width, height, pictures, queued, next;
} camera = {.fd = -1};

static int fail(int reason) {
    errno = reason;
    return -1;
}

/* Negative when unplugged, positive when hanging. */
static long cable(void) {
    struct stat state;
    return REAL(stat)(getenv("WEBCAM_STATE"), &state) ? -1 : state.st_size;
}

static int is_device(const char *path) { return strcmp(path, DEVICE) == 0; }

static int open_device(void) {
    if (cable() < 0) return fail(ENOENT);
    camera.fd = memfd_create("webcam", 0);
    camera.width = 640, camera.height = 480, camera.queued = 0;
    return ftruncate(camera.fd, BUFFERS * BUFFER_BYTES) ? -1 : camera.fd;
}

int open(const char *path, int flags, int mode) {
    return is_device(path) ? open_device() : REAL(open)(path, flags, mode);
}

int open64(const char *path, int flags, int mode) __attribute__((alias("open")));

int close(int fd) {
    if (fd == camera.fd) camera.fd = -1;
    return REAL(close)(fd);
}

/* OpenCV insists on a character device. */
int stat(const char *path, struct stat *result) {
    return REAL(stat)(is_device(path) && cable() >= 0 ? "/dev/zero" : path, result);
}

int __xstat(int version, const char *path, struct stat *result) { return stat(path, result); }

static int describe_format(struct v4l2_pix_format *format) {
    *format = (struct v4l2_pix_format){
        .width = camera.width, .height = camera.height, .pixelformat = V4L2_PIX_FMT_YUYV,
        .bytesperline = 2 * camera.width, .sizeimage = 2 * camera.width * camera.height};
    return 0;
}

static int describe_buffer(struct v4l2_buffer *buffer) {
    buffer->m.offset = buffer->index * BUFFER_BYTES;
    buffer->length = buffer->bytesused = 2 * camera.width * camera.height;
    return 0;
}

static int take_picture(struct v4l2_buffer *buffer) {
    static unsigned char yuyv[BUFFER_BYTES];
    do usleep(1000000 / FPS); while (cable() > 0);
    if (cable() < 0) return fail(ENODEV);
    if (!camera.queued) return fail(EAGAIN);
    do camera.next = (camera.next + 1) % BUFFERS; while (!(camera.queued >> camera.next & 1));
    camera.queued &= ~(1u << camera.next);
    buffer->index = camera.next;
    describe_buffer(buffer);
    for (unsigned i = 0; i < buffer->length; i++) yuyv[i] = i % 2 ? 128 : 16 + camera.pictures % 220;
    camera.pictures++;
    return pwrite(camera.fd, yuyv, buffer->length, buffer->m.offset) < 0 ? -1 : 0;
}

int ioctl(int fd, unsigned long request, void *argument) {
    if (fd < 0 || fd != camera.fd) return REAL(ioctl)(fd, request, argument);
    if (cable() < 0) return fail(ENODEV);
    struct v4l2_capability *capability = argument;
    struct v4l2_pix_format *format = &((struct v4l2_format *)argument)->fmt.pix;
    struct v4l2_buffer *buffer = argument;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        capability->capabilities = capability->device_caps = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_S_FMT:
        camera.width = format->width > 400 ? 640 : 160;
        camera.height = camera.width * 3 / 4;
        return describe_format(format);
    case VIDIOC_G_FMT:
        return describe_format(format);
    case VIDIOC_G_PARM:
    case VIDIOC_S_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, FPS};
        return 0;
    case VIDIOC_QUERYBUF:
        return describe_buffer(buffer);
    case VIDIOC_QBUF:
        camera.queued |= 1u << buffer->index;
        return 0;
    case VIDIOC_DQBUF:
        return take_picture(buffer);
    case VIDIOC_REQBUFS:
    case VIDIOC_STREAMOFF:
        camera.queued = 0;
        return 0;
    case VIDIOC_STREAMON:
    case VIDIOC_G_INPUT:
    case VIDIOC_S_INPUT:
    case VIDIOC_ENUMINPUT:
        return 0;
    default:
        return fail(EINVAL);
    }
}

# The smoother node's parameters at their defaults. Each can be changed while it runs.
/**:
  ros__parameters:
    # The filter: adaptive decides for each pixel how far to trust history; paper is Algorithm 1
    # of Miksik et al.
    method: adaptive  # adaptive, paper

    # The optical flow: dis is fast; tvl1 is the paper's kind.
    flow: dis  # dis, tvl1

    # How alike two pixels must look to share history. Higher smooths across more change.
    sigma: 0.4  # 0.01 to 100

    # How much the new frame counts. Higher follows the classifier sooner.
    c: 0.25  # 0.001 to 1000

    # Pixels by which forward and backward flow may disagree before history is dropped.
    kappa: 13.0  # 0.01 to 10000

    # A file from learn-metric, for the paper method. Empty means the shipped metric.
    metric: ""

    # What the classifier sends. auto decides once, on the first frame that settles it.
    score_kind: auto  # auto, probabilities, logits, labels

    # How the scores cover the image. Needed only when their aspect ratios differ.
    fit: ""  # "", stretch, letterbox

    # A class count, a list of names or a class file. Empty takes the count from the scores.
    # classes: [road, car, person]

    # The id that means 'no label' in a label image. Negative ids always do.
    unlabelled_id: 255  # -1 to 65535

    # Seconds that labels are carried without new scores.
    max_age: 2.0  # 0.001 to 3600

    # Threads to use, OpenCV's included. 0 means one for each core, up to 4.
    threads: 0  # 0 to 256

    # Where the adaptive method works on the scores. cuda needs a GPU and the cuda extra.
    device: cpu  # cpu, cuda

    # scores: one output for each scores message. image: one for each camera frame, at once.
    publish_on: scores  # scores, image

    # The form of the camera's images.
    image_transport: raw  # raw, compressed

    # The message that carries the scores.
    scores_type: image  # image, class_probabilities, tensor_list

    # The tensor with the scores. Needed only when a tensor_list holds several.
    tensor_name: ""

    # How scores find their image. history and exact match stamps; approximate allows 15 ms;
    # arrival ignores stamps and takes the newest image.
    sync: history  # history, arrival, exact, approximate

    # The library that decodes images.
    # decoder: cv_bridge  # cv_bridge, rosbags
